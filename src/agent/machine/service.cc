#include "agent/machine/service.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/logs.h"
#include "agent/machine/mounts.h"
#include "agent/machine/other_slurm.h"
#include "agent/machine/systemd.h"
#include "agent/supervisor.h"
#include "base/error.h"
#include "base/machine_layout.h"
#include "base/process.h"

namespace hostler::agent {
namespace {

constexpr const char* kUnit = "hostler.service";

fs::path lock_file() { return fs::path(layout::kRun) / "service.lock"; }

// The daemons are the agent's children, and so take their limits from here.
std::string unit_text() {
  return fmt::format(R"([Unit]
Description=hostler's agent, which runs this machine's part of a Slurm cluster
Wants=network-online.target
After=network-online.target remote-fs.target nss-user-lookup.target dbus.service nfs-server.service
RequiresMountsFor={state} {logs}
StartLimitIntervalSec=0

[Service]
ExecStart={program} internal service
ExecStopPost=-{program} internal after-service
Restart=always
RestartSec=1
TimeoutStopSec=180
# Daemons and jobs outlive the agent.
KillMode=process
OOMPolicy=continue
Delegate=yes
TasksMax=infinity
LimitNOFILE=131072
LimitMEMLOCK=infinity
LimitSTACK=8M:infinity

[Install]
WantedBy=multi-user.target
)",
                     fmt::arg("program", layout::kProgram), fmt::arg("state", layout::kState),
                     fmt::arg("logs", layout::kLogs));
}

rpc::MachineSettings require_settings() {
  auto settings = machine_settings();
  if (!settings) throw Error(ErrorKind::kWrongState, "hostler is not installed on this machine");
  return std::move(*settings);
}

}  // namespace

bool install_unit(const Journal& journal) {
  const fs::path unit = fs::path(kUnitFolder) / kUnit;
  bool changed = journal.write(unit, unit_text());
  changed |= journal.link(fs::path(kUnitFolder) / "multi-user.target.wants" / kUnit, unit);
  if (changed) systemctl({"daemon-reload"});
  return changed;
}

bool service_runs() { return lock_holder(lock_file()).has_value(); }

void start_service() {
  require_settings();
  if (service_runs()) return;
  make_folder(layout::kLogs, 0755);
  if (has_systemd()) {
    systemctl({"start", kUnit});
  } else {
    Process::spawn_logged({.argv = {layout::kProgram, "internal", "detached-service"}}, log_file("agent"));
  }
  if (!poll_until(1min, service_runs)) {
    throw Error(ErrorKind::kFailed, "the agent does not start:\n" + indent(tail_file(log_file("agent"), 5), "  "));
  }
}

void stop_service() {
  if (has_systemd() && fs::exists(fs::path(kUnitFolder) / kUnit)) systemctl({"stop", kUnit});
  const auto holder = lock_holder(lock_file());
  if (auto process = holder ? Process::attach(*holder) : std::nullopt) process->kill_group();
}

void run_service(bool detached) {
  const rpc::MachineSettings settings = require_settings();
  // Any other folder could be one that is to be unmounted.
  fs::current_path("/");
  make_folder(layout::kRun, 0755);
  make_folder(layout::kLogs, 0755);
  const auto lock = try_lock(lock_file());
  if (!lock) throw Error(ErrorKind::kConflict, "the agent runs already");
  dup2(open_file(log_file("agent"), O_WRONLY | O_CREAT | O_APPEND, 0640).get(), STDERR_FILENO);
  if (detached) run_as_init([&] { run_agent(settings.controller()); });
  run_agent(settings.controller());
}

void stop_daemons() {
  if (!fs::exists(layout::kRun)) return;
  const fs::path run_folder = layout::kRun;
  if (auto script = Process::recall(read_file_if_present(run_folder / "startup.process").value_or(""))) {
    script->kill_group();
  }
  Supervisor(run_folder, layout::kLogs).stop_all({"steward", "slurmd", "sackd", "slurmctld", "slurmdbd"});
}

void after_service() {
  if (trim(run({.argv = {"systemctl", "is-system-running"}}).out) != "stopping") return;
  stop_daemons();
  kill_jobs();
  // systemd would wait for a server that has gone down first.
  unmount_all();
}

}  // namespace hostler::agent
