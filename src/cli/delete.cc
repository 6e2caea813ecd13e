#include <fmt/core.h>

#include "cli/output.h"
#include "cli/plan_text.h"
#include "cli/watch.h"
#include "director/plan.h"
#include "formats/blueprint/groups.h"
#include "spec/machines.h"

namespace hostler::cli {
namespace {

std::string consequences(const api::Cluster& cluster, bool keep_storage) {
  std::vector<Strings> rows{
      {"-", is_of_hosts(cluster.resolved())
                ? "hostler's services, keys and configuration on all hosts, with running and waiting jobs"
                : "all machines, with their running and waiting jobs"},
      {"-", "the job history"}};
  if (cluster.only_in_cloud())
    rows.push_back({"-", "all that has its mark: " + join(cluster.cloud_resources(), ", ")});
  else if (cluster.resolved().has_cloud())
    rows.push_back({"-", "the networks, service accounts and images that it made"});
  for (const api::StorageView& storage : cluster.storage()) {
    const std::string what = fmt::format("storage {}{}", storage.id(),
                                         storage.mounts().empty() ? "" : " (" + join(storage.mounts(), ", ") + ")");
    if (storage.existing() || keep_storage) {
      rows.push_back({"=", what + " is kept"});
    } else {
      rows.push_back({"-", what + ", with ALL ITS FILES; --keep-storage keeps it"});
    }
  }
  for (const resolved::HostMount& mount : cluster.resolved().host_mounts()) {
    rows.push_back({"=", fmt::format("the host folder {} is kept", mount.host_path())});
  }
  return fmt::format("Plan: delete cluster {} on provider {}{}\n{}", cluster.name(), cluster.provider(),
                     scope_text(cluster.project(), cluster.location()), table(rows, "  "));
}

// gcluster takes the path of a folder that is named after the deployment.
std::string without_folder(const std::string& name) {
  const Strings parts = split_nonempty(name, '/');
  return parts.empty() || name.starts_with("projects/") ? name : parts.back();
}

}  // namespace

int remove(const Options& options) {
  const std::string asked = without_folder(options.cluster);
  const auto cluster = Client(options).get<api::Cluster>(
      cluster_path(asked), {{"storedOnly", "true"}, {"provider", options.overrides.provider}});
  const bool keep_storage =
      blueprint::spares_storage(cluster.spec(), options.overrides.blueprint) || options.keep_storage;
  const Client client = Client(options).within(cluster.project(), cluster.location());
  const std::string& name = cluster.name();
  if (!keep_storage) director::require_deletable(cluster.resolved());
  remark(consequences(cluster, keep_storage));
  if (options.dry_run) return 0;
  if (!options.approved) {
    const auto answer = ask("Type the cluster's name to delete it:");
    if (answer != name && answer != asked) {
      throw Error(ErrorKind::kCancelled, "not approved; nothing was deleted",
                  answer ? "" : "There is no terminal to ask on. Pass --auto-approve.");
    }
  }
  const CallerScope scope(caller_with_password(options));
  Client::Query query{{"keepStorage", keep_storage ? "true" : "false"}};
  if (options.forget_unreachable) query["forgetUnreachable"] = "true";
  if (cluster.only_in_cloud()) query["provider"] = cluster.provider();
  auto operation =
      client.ask<api::Operation>({"DELETE", cluster_path(cluster.only_in_cloud() ? cluster.uid() : name), query});
  if (!options.async) operation = watch_operation(client, operation, Patience(options.timeout_seconds, name));
  if (print_structured(operation, options.format)) return 0;
  fmt::print("{} cluster {}.\n", options.async ? "Deleting" : "Deleted", name);
  for (const std::string& note : operation.notes()) fmt::print("{}\n", note);
  return 0;
}

}  // namespace hostler::cli
