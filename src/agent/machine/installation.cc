#include "agent/machine/installation.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "agent/logs.h"
#include "agent/machine/adoption.h"
#include "agent/machine/claimed_files.h"
#include "agent/machine/exports.h"
#include "agent/machine/mounts.h"
#include "agent/machine/other_slurm.h"
#include "agent/machine/own_ssh.h"
#include "agent/machine/packages.h"
#include "agent/machine/service.h"
#include "agent/machine/system_files.h"
#include "agent/machine/systemd.h"
#include "base/error.h"
#include "base/json.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "net/socket.h"

namespace hostler::agent {
namespace {

using List = Journal::List;

fs::path home_folder() { return fs::path(layout::kProgram).parent_path(); }

void say(const std::string& line) {
  // Whoever started this may be gone, which is no reason to stop halfway.
  static_cast<void>(std::fputs((line + "\n").c_str(), stdout));
  static_cast<void>(std::fflush(stdout));
}

void require_root() {
  if (geteuid() != 0) throw Error(ErrorKind::kDenied, "only root can do this", "Run it with sudo.");
}

Fd lock_installation() {
  std::optional<Fd> lock;
  if (!poll_until(45min, [&] { return (lock = try_lock(fs::path(layout::kPrivate) / "lock")).has_value(); })) {
    throw Error(ErrorKind::kConflict, "another installation of hostler does not end");
  }
  return std::move(*lock);
}

rpc::MachineSettings read_settings(const std::string& json) {
  rpc::MachineSettings settings;
  try {
    parse_json(json, settings, UnknownFields::kIgnore);
  } catch (const Error& error) {
    throw Error(ErrorKind::kInvalid, fmt::format("the settings on standard input cannot be read: {}", error.what()));
  }
  if (settings.provider().empty() || settings.cluster_uid().empty() || settings.name().empty()) {
    throw Error(ErrorKind::kInvalid, "the settings on standard input need a provider, a clusterUid and a name");
  }
  const auto earlier = machine_settings();
  if (earlier && earlier->cluster_uid() != settings.cluster_uid()) {
    throw Error(ErrorKind::kConflict, fmt::format("this machine belongs to the cluster {}", quote(earlier->cluster())),
                fmt::format("Delete that cluster, or run `sudo {} internal uninstall` there.", layout::kProgram));
  }
  return settings;
}

bool replace_if_different(const fs::path& path, const std::string& content, mode_t mode) {
  if (read_file_if_present(path) == content) return false;
  write_file(path, content, {.mode = mode, .durable = true});
  return true;
}

// Before the packages, which would choose its uid themselves.
void make_slurm_account(const rpc::MachineSettings& settings, const Journal& journal) {
  rpc::Orders orders;
  rpc::Account& account = *orders.add_accounts();
  account.set_name("slurm");
  account.set_uid(settings.slurm_uid() != 0 ? settings.slurm_uid() : layout::kSlurmUid);
  adopt_accounts(orders, journal);
}

// Where the controller has it, srun asks every node for it. A machine without a way to its mirror can do without.
void add_pmix(const Journal& journal) {
  if (!wants_pmix()) return;
  say("installing libpmix-dev");
  try {
    install_packages({"libpmix-dev"}, journal);
  } catch (const Error& error) {
    say(fmt::format("going on without PMIx: {}", error.what()));
  }
}

void add_packages(const Strings& missing, const Journal& journal) {
  if (missing.empty()) return add_pmix(journal);
  say("installing " + join(missing, ", "));
  install_packages(missing, journal);
  if (std::ranges::any_of(missing, [](const std::string& name) { return name.starts_with("slurm"); })) {
    // The packages have files of that account's, and they stay.
    journal.drop(List::kAccounts, {"slurm"});
    journal.drop(List::kGroups, {"slurm"});
  }
  // It would start at the next boot.
  if (std::ranges::count(missing, "dbus") > 0) systemctl({"start", "dbus.service"});
}

// Google's images have the plugin. Those made from them by hand may lack the line that loads it.
void switch_on_pyxis(const Journal& journal) {
  const std::string plugin = "/usr/local/lib/slurm/spank_pyxis.so";
  const fs::path plugins = "/etc/slurm/plugstack.conf";
  const std::string text = read_file_if_present(plugins).value_or("");
  if (fs::exists(plugin) && text.find("pyxis") == std::string::npos && text.find("include") == std::string::npos) {
    journal.set_block(plugins, "required " + plugin);
  }
}

// The next agent would restart it too, but only after it had passed for the new one here.
void stop_steward() {
  const std::string record = read_file_if_present(fs::path(layout::kRun) / "steward.daemon").value_or("");
  if (auto steward = Process::recall(record.substr(0, record.find('\n')))) steward->stop(30s);
}

void await_steward() {
  const auto is_open = [] {
    const fs::perms folder = fs::status(fs::path(layout::kLinkSocket).parent_path()).permissions();
    return (folder & fs::perms::others_exec) != fs::perms::none && connect_unix(layout::kLinkSocket);
  };
  if (poll_until(2min, is_open)) return;
  throw Error(ErrorKind::kFailed, "the steward does not start:\n" + indent(tail_file(log_file("steward"), 5), "  "));
}

// On gce, users' shares lie beside it.
void remove_state() {
  for (const char* part : {"steward", "slurm", "database"}) fs::remove_all(fs::path(layout::kState) / part);
  rmdir(layout::kState);
}

}  // namespace

void install(const std::string& settings_json) {
  require_root();
  const rpc::MachineSettings settings = read_settings(settings_json);
  const bool systemd = has_systemd();
  const Strings missing = missing_packages(settings, systemd, find_system_program);
  fs::current_path("/");
  make_folder(home_folder(), 0755);
  make_folder(layout::kPrivate, 0700);
  const Fd lock = lock_installation();
  const Journal journal;

  const bool is_first = !fs::exists(layout::kSettings);
  const bool new_settings = replace_if_different(layout::kSettings, to_json(settings), 0600);
  const bool new_program = replace_if_different(layout::kProgram, read_file("/proc/self/exe"), 0755);
  if (new_program) say(fmt::format("copied the program to {}", layout::kProgram));
  // Now, so that an installation that fails further on leaves no agent of the earlier kind for the next one to keep.
  if (new_settings || new_program) {
    stop_service();
    stop_steward();
  }

  Strings stopped = systemd ? mask_slurm_units(journal) : Strings();
  if (is_first) std::ranges::copy(stop_stray_daemons(), std::back_inserter(stopped));
  if (!stopped.empty()) say("stopped the machine's own " + join(stopped, ", "));
  make_slurm_account(settings, journal);
  add_packages(missing, journal);
  if (settings.provider() == "gce") switch_on_pyxis(journal);
  if (const auto slurm = find_program("sinfo")) link_slurm_configuration(fs::canonical(*slurm), journal);
  if (settings.controller()) make_folder(layout::kState, 0755);

  if (systemd && install_unit(journal)) stop_service();
  if (!service_runs()) {
    say(systemd ? "starting hostler.service" : "starting the agent; without systemd it will not start at boot");
    start_service();
  }
  if (settings.controller()) await_steward();
  say("installed");
}

void store_credentials(const std::string& credentials_json) {
  require_root();
  if (!machine_settings()) throw Error(ErrorKind::kWrongState, "hostler is not installed on this machine");
  rpc::AgentCredentials credentials;
  try {
    parse_json(credentials_json, credentials, UnknownFields::kIgnore);
  } catch (const Error&) {
    // The parser's message would quote the secret.
    credentials.Clear();
  }
  if (credentials.steward_address().empty() || credentials.certificate().empty() || credentials.private_key().empty()) {
    throw Error(ErrorKind::kInvalid, "standard input does not hold a machine's credentials");
  }
  replace_if_different(layout::kCredentials, credentials_json, 0600);
}

void uninstall() {
  require_root();
  if (!fs::exists(layout::kPrivate)) return say("hostler is not installed");
  fs::current_path("/");
  const Fd lock = lock_installation();
  const Journal journal;

  say("stopping the agent, its daemons and the jobs");
  stop_service();
  stop_daemons();
  kill_jobs();
  unmount_all();
  withdraw_exports(journal);

  say("restoring accounts and files");
  remove_unordered_accounts({}, journal);
  const bool had_ssh = is_present(kOwnSshFolder);
  const Strings failures = journal.restore_files();
  if (had_ssh) reload_sshd();
  if (!failures.empty()) {
    throw Error(ErrorKind::kFailed, "cannot restore:\n" + indent(join(failures, "\n"), "  "),
                "Mend that and try again.");
  }
  restore_units(journal);

  const Strings packages = journal.listed(List::kPackages);
  if (!packages.empty()) say("these packages stay, with their services disabled: " + join(packages, ", "));
  remove_state();
  for (const fs::path& folder : {fs::path(layout::kLogs), fs::path(layout::kRun), home_folder()})
    fs::remove_all(folder);
  say("uninstalled");
}

}  // namespace hostler::agent
