#include <fmt/core.h>

#include "cli/output.h"
#include "cli/plan_text.h"
#include "cli/submit.h"
#include "cli/watch.h"
#include "spec/machines.h"

namespace hostler::cli {
namespace {

std::string consequences(const api::Cluster& cluster) {
  std::vector<Strings> rows{{"-", "running jobs: batch jobs are requeued, and the others cancelled"}};
  if (is_of_hosts(cluster.resolved())) {
    rows.push_back({"=", "the hosts stay on, and Slurm takes no jobs"});
  } else {
    rows.push_back({"-", "login and compute nodes, with their own disks; the controller is switched off"});
  }
  rows.push_back({"=", "the queue, the job history, the homes and all other storage are kept"});
  if (cluster.resolved().has_cloud())
    rows.push_back({"$", "storage, NFS servers, reservations and the controller's disks are still billed"});
  return fmt::format("Plan: stop cluster {} on provider {}{}\n{}", cluster.name(), cluster.provider(),
                     scope_text(cluster.project(), cluster.location()), table(rows, "  "));
}

}  // namespace

int stop(const Options& options) {
  const auto cluster = Client(options).get<api::Cluster>(cluster_path(options.cluster), {{"storedOnly", "true"}});
  const Client client = Client(options).within(cluster.project(), cluster.location());
  const std::string& name = cluster.name();
  if (cluster.state() != api::Cluster::STOPPING && cluster.state() != api::Cluster::STOPPED) {
    remark(consequences(cluster));
    if (!options.approved) confirm();
  }
  auto operation = client.ask<api::Operation>({"POST", cluster_path(name, "stop")});
  if (!options.async) operation = watch_operation(client, operation, Patience(options.timeout_seconds, name));
  if (print_structured(operation, options.format)) return 0;
  fmt::print("{0} cluster {1}. Bring it back with: hostler start {1}\n", options.async ? "Stopping" : "Stopped", name);
  return 0;
}

}  // namespace hostler::cli
