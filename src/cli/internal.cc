#include <absl/synchronization/mutex.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "agent/agent.h"
#include "agent/health/job_check.h"
#include "agent/machine/installation.h"
#include "agent/machine/service.h"
#include "api/console/terminal.h"
#include "api/server.h"
#include "base/user.h"
#include "cli/output.h"
#include "cli/reference/completion.h"
#include "cli/reference/key_reference.h"
#include "cli/reference/manual_page.h"
#include "cli/ssh_options.h"
#include "cli/verbs.h"
#include "hardware/discovery.h"
#include "providers/local/holder.h"
#include "providers/local/launcher.h"
#include "providers/local/namespaces.h"
#include "steward/hooks.h"
#include "steward/steward.h"

namespace hostler::cli {
namespace {

// What a survey would find on this machine. A driver that fails is an error.
void print_hardware() {
  const Hardware hardware = measure_hardware(environment("PATH").value_or(""));
  for (const std::string& warning : hardware.warnings) remark("Warning: " + warning);
  if (!hardware.gpu_fault.empty()) throw Error(ErrorKind::kFailed, hardware.gpu_fault);
  print_structured(hardware.shape, Format::kJson);
}

}  // namespace

void allow_files(uint64_t count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp<rlim_t>(count, limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
}

void prepare_daemon() {
  umask(022);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // Debian's Abseil traces every lock of gRPC's, as a debug build does.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

int internal(const Strings& arguments) {
  constexpr size_t kLongestInput = 1 << 20;
  const std::string role = arguments.empty() ? "" : arguments.front();
  const auto argument = [&](size_t index) { return arguments.at(index); };
  prepare_daemon();
  // Each thread would set up a heap, and in time each heap would grow to the most that any pass needs.
  mallopt(M_ARENA_MAX, 1);
  if (role == "director") {
    api::run_director({argument(1)});
  } else if (role == "launch") {
    local::launch_holder(local::director_view(argument(1), argument(2)));
  } else if (role == "holder") {
    local::run_holder();
  } else if (role == "erase") {
    local::erase_as_namespace_root(argument(1));
  } else if (role == "try-namespaces") {
    local::try_namespaces(argument(1));
  } else if (role == "agent" || role == "controller-agent") {
    const ProgramWatch program;
    run_as_init([&] { agent::run_agent(role == "controller-agent", program); },
                [&] {
                  if (program.was_replaced()) exec_program({layout::kProgram, "internal", role});
                });
  } else if (role == "install") {
    agent::install(read_all(STDIN_FILENO, kLongestInput));
  } else if (role == "credentials") {
    agent::store_credentials(read_all(STDIN_FILENO, kLongestInput));
  } else if (role == "uninstall") {
    agent::uninstall();
  } else if (role == "start") {
    agent::start_service();
  } else if (role == "service" || role == "detached-service") {
    agent::run_service(role == "detached-service");
  } else if (role == "after-service") {
    agent::after_service();
  } else if (role == "steward") {
    // It holds a connection for each machine.
    allow_files(UINT64_MAX);
    steward::run_steward();
  } else if (role == "hardware") {
    print_hardware();
  } else if (role == "check-job") {
    // A check that hangs has a thread still running.
    _exit(agent::check_before_job() ? 0 : 1);
  } else if (role == "nudge") {
    steward::call_hook("");
  } else if (role == "await-nodes") {
    steward::call_hook(environment("SLURM_JOB_NODELIST").value_or(""));
  } else if (role == "connect" || role == "node-key" || role == "host-key" || role == "certify") {
    answer_ssh(role, {arguments.begin() + 1, arguments.end()});
  } else if (role == "manual") {
    fmt::print("{}", manual_page(command_table(), program_version()));
  } else if (role == "keys") {
    fmt::print("{}", key_reference());
  } else if (role == "complete") {
    fmt::print("{}", completions(command_table(), {arguments.begin() + 1, arguments.end()}));
  } else if (role == "terminal-connection") {
    api::fetch_terminal_connection(argument(1));
  } else {
    throw Error(ErrorKind::kInvalid, "there is no role " + quote(role));
  }
  return 0;
}

}  // namespace hostler::cli
