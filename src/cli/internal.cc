#include <absl/synchronization/mutex.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/agent.h"
#include "api/server.h"
#include "base/user.h"
#include "cli/client.h"
#include "cli/verbs.h"
#include "net/socket.h"
#include "providers/local/holder.h"
#include "providers/local/launcher.h"
#include "providers/local/namespaces.h"
#include "steward/hooks.h"
#include "steward/steward.h"

namespace hostler::cli {
namespace {

// The steward holds a connection for each machine.
void allow_many_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// As OpenSSH's ProxyCommand, with ProxyUseFdpass.
void pass_connection(const api::Home& home, const std::string& cluster, const std::string& node) {
  const HttpResponse response = Client(home).send({"POST", cluster_path(cluster, "ssh"), {{"node", node}}});
  if (!response.handed_over) throw Error(ErrorKind::kFailed, "the director passed no connection");
  send_descriptor(STDOUT_FILENO, response.handed_over.get());
}

// As OpenSSH's KnownHostsCommand.
void print_host_key(const api::Home& home, const std::string& cluster) {
  fmt::print("{} {}\n", cluster,
             Client(home).get<api::SshAccess>(cluster_path(cluster, "ssh"), {{"node", "controller"}}).host_key());
}

}  // namespace

int internal(const Strings& arguments) {
  const std::string role = arguments.empty() ? "" : arguments.front();
  const auto argument = [&](size_t index) { return arguments.at(index); };
  umask(022);
  // Debian's Abseil traces every lock of gRPC's, as a debug build does.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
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
    // gRPC's threads would each set up a heap.
    mallopt(M_ARENA_MAX, 1);
    run_as_init([&] { agent::run_agent(role == "controller-agent"); });
  } else if (role == "steward") {
    allow_many_files();
    steward::run_steward();
  } else if (role == "nudge") {
    steward::call_hook("");
  } else if (role == "await-nodes") {
    steward::call_hook(environment("SLURM_JOB_NODELIST").value_or(""));
  } else if (role == "connect") {
    pass_connection({argument(1)}, argument(2), argument(3));
  } else if (role == "host-key") {
    print_host_key({argument(1)}, argument(2));
  } else {
    throw Error(ErrorKind::kInvalid, "there is no role " + quote(role));
  }
  return 0;
}

}  // namespace hostler::cli
