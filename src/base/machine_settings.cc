#include "base/machine_settings.h"

#include "base/error.h"
#include "base/json.h"
#include "base/machine_layout.h"
#include "base/process.h"

namespace hostler {

std::optional<rpc::MachineSettings> machine_settings() {
  const auto text = read_file_if_present(layout::kSettings);
  if (!text) return std::nullopt;
  return from_json<rpc::MachineSettings>(*text, UnknownFields::kIgnore);
}

Strings look_up_entries(const std::string& database, const Strings& keys) {
  if (keys.empty()) return {};
  Command getent{.argv = {"getent", "--", database}, .timeout = 2min};
  getent.argv.insert(getent.argv.end(), keys.begin(), keys.end());
  const RunResult result = run(getent);
  // That status means only that some key is unknown.
  if (!result.ok && result.exit_description != "exited with status 2") {
    throw Error(ErrorKind::kFailed, "cannot look up accounts: getent " + result.exit_description);
  }
  return split_nonempty(result.out, '\n');
}

AccountIds account_ids(const std::string& name) {
  const Strings entries = look_up_entries("passwd", {name});
  if (entries.empty()) throw Error(ErrorKind::kNotFound, "this machine has no account " + quote(name));
  const Strings fields = split(entries.front(), ':');
  return {static_cast<uid_t>(std::stoul(fields.at(2))), static_cast<gid_t>(std::stoul(fields.at(3)))};
}

AccountIds slurm_account() {
  return machine_settings() ? account_ids("slurm") : AccountIds{layout::kSlurmUid, layout::kSlurmUid};
}

}  // namespace hostler
