#include "providers/hosts/installer.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/json.h"
#include "base/machine_layout.h"

namespace hostler::hosts {
namespace {

struct Presence {
  std::string program_hash;
  bool has_credentials = false;
  std::optional<rpc::MachineSettings> settings;
};

std::string upload_prefix(const std::string& cluster_uid) { return fmt::format("/var/tmp/hostler-{}-", cluster_uid); }

// It also removes the upload of a director that died before it could install it.
Presence look(const RemoteShell& shell, const std::string& cluster_uid) {
  const std::string script =
      fmt::format(R"sh(rm -f {3}* 2>/dev/null
echo "$(sha256sum 2>/dev/null <{0} | cut -c-64)"
echo "$(ls {1} 2>/dev/null)"
[ ! -f {2} ] || cat {2})sh",
                  layout::kProgram, layout::kCredentials, layout::kSettings, upload_prefix(cluster_uid));
  const Strings lines = split(output_of(shell.run_as_root({script}), "looking for hostler"), '\n');
  Presence found{lines.at(0), !lines.at(1).empty()};
  if (const std::string json = join(Strings(lines.begin() + 2, lines.end()), "\n"); !trim(json).empty())
    found.settings = from_json<rpc::MachineSettings>(json, UnknownFields::kIgnore);
  return found;
}

void run_uninstall(const RemoteShell& shell) {
  output_of(
      shell.run_as_root({.script = fmt::format("exec {} internal uninstall", layout::kProgram), .timeout = 10min}),
      "removing hostler");
}

// Root runs its own copy, once that has the right hash. /opt is where programs may run, as /tmp need not be.
constexpr const char* kInstallUpload = R"sh(mkdir -p /opt && folder=$(mktemp -d /opt/.hostler-XXXXXX) || exit
trap 'rm -rf "$folder" "$upload"' EXIT
install -m 755 "$upload" "$folder/hostler" || exit
[ "$(sha256sum <"$folder/hostler" | cut -c-64)" = "$hash" ] || { echo "the program did not arrive whole" >&2; exit 1; }
"$folder/hostler" internal install)sh";

std::string upload(const RemoteShell& shell, const fs::path& program, const std::string& cluster_uid) {
  const std::string receive = fmt::format(R"sh(file=$(mktemp {}XXXXXX) || exit
cat >"$file" || {{ rm -f "$file"; exit 1; }}
echo "$file")sh",
                                          upload_prefix(cluster_uid));
  return std::string(
      trim(output_of(shell.run({.script = receive, .timeout = 30min, .input_file = program}), "copying hostler")));
}

}  // namespace

std::string Installer::hash_of(const fs::path& program) {
  const std::scoped_lock lock(mutex_);
  std::string& hash = hashes_[program];
  if (hash.empty()) hash = sha256_hex(read_file(program));
  return hash;
}

bool Installer::install(const resolved::Host& host, const rpc::MachineSettings& settings) {
  const RemoteShell shell = access_.reach(host.destination());
  Presence found = look(shell, cluster_uid_);
  if (found.settings && found.settings->cluster_uid() != cluster_uid_) {
    run_uninstall(shell);
    found = {};
  }
  const auto program = program_for(host.shape().architecture(), site_);
  if (!program) throw Error(ErrorKind::kFailed, "there is no hostler for " + host.shape().architecture());
  // Credentials say where the steward is.
  const bool has_moved = found.settings && found.settings->steward_address() != settings.steward_address();
  if (has_moved && !settings.controller()) remove_credentials(host);
  const std::string hash = hash_of(*program);
  const std::string script =
      found.program_hash == hash
          ? fmt::format("exec {} internal install", layout::kProgram)
          : fmt::format("upload={}\nhash={}\n{}", shell_quote(upload(shell, *program, cluster_uid_)), hash,
                        kInstallUpload);
  output_of(shell.run_as_root({script, to_json(settings), 45min}), "installing");
  return found.has_credentials && found.settings && !has_moved;
}

void Installer::remove_credentials(const resolved::Host& host) const {
  output_of(access_.reach(host.destination()).run_as_root({fmt::format("rm -f {}", layout::kCredentials)}),
            "removing its credentials");
}

void Installer::store_credentials(const resolved::Host& host, const std::string& credentials) const {
  output_of(access_.reach(host.destination())
                .run_as_root({fmt::format("exec {} internal credentials", layout::kProgram), credentials}),
            "storing its credentials");
}

void Installer::uninstall(const resolved::Host& host) const {
  const RemoteShell shell = access_.reach(host.destination());
  if (const Presence found = look(shell, cluster_uid_); found.settings && found.settings->cluster_uid() == cluster_uid_)
    run_uninstall(shell);
  shell.close();
}

}  // namespace hostler::hosts
