#include <fmt/core.h>

#include <map>

#include "base/json.h"
#include "spec/checker.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/google_rules.h"

namespace hostler {
namespace {

// The ids in both maps whose config differs.
template <typename Resource>
Ids edited(const google::protobuf::Map<std::string, Resource>& before,
           const google::protobuf::Map<std::string, Resource>& after) {
  Ids ids;
  for (const auto& [id, resource] : before) {
    const auto now = after.find(id);
    if (now != after.end() && !same_message(resource.config(), now->second.config())) ids.insert(id);
  }
  return ids;
}

// Empty if it is the controller's.
std::string home_of(const model::SlurmOrchestrator& slurm) {
  std::string id;
  const auto look_in = [&](const auto& group) {
    for (const model::StorageConfig& config : group.storage_configs()) {
      if (config.local_mount() == kHomePath) id = config.id();
    }
  };
  look_in(slurm.login_nodes());
  for (const model::SlurmNodeSet& node_set : slurm.node_sets()) look_in(node_set);
  return id;
}

void check_home(const model::Cluster& before, const model::Cluster& after, Checker& check) {
  const std::string home = home_of(before.orchestrator().slurm());
  if (home.empty() || (home == home_of(after.orchestrator().slurm()) && after.storage_resources().contains(home)))
    return;
  check.fault(element("storageResources", home),
              fmt::format("storage {} is /home, which cannot change or go; keep it, mounted at /home", quote(home)));
}

void check_moves(const model::Cluster& before, const model::Cluster& after, Checker& check) {
  std::map<std::string, std::string> compute_ids;
  for (const auto& node_set : before.orchestrator().slurm().node_sets())
    compute_ids[node_set.id()] = node_set.compute_id();
  const auto& node_sets = after.orchestrator().slurm().node_sets();
  for (int i = 0; i < node_sets.size(); ++i) {
    const auto from = before.compute_resources().find(compute_ids[node_sets[i].id()]);
    const auto to = after.compute_resources().find(node_sets[i].compute_id());
    if (from == before.compute_resources().end() || to == after.compute_resources().end() || from->first == to->first) {
      continue;
    }
    const Compute old = compute_of(before, from->second);
    const Compute now = compute_of(after, to->second);
    if (old.provisioning_model == now.provisioning_model && (old.zone.empty() || old.zone == now.zone)) continue;
    check.fault(element("orchestrator.slurm.nodeSets", i) + ".computeId",
                fmt::format("node set {} can move only to a compute resource with the zone and purchase model of {}; "
                            "add a new node set for {}",
                            quote(node_sets[i].id()), quote(from->first), quote(to->first)));
  }
}

}  // namespace

Faults google_update_faults(const model::Cluster& before, const model::Cluster& after) {
  Checker check;
  if (keys_of(before.network_resources()) != keys_of(after.network_resources()) ||
      !edited(before.network_resources(), after.network_resources()).empty()) {
    check.fault("networkResources", "a cluster's network is fixed; leave it as it is, or create another cluster");
  }
  for (const std::string& id : edited(before.storage_resources(), after.storage_resources())) {
    check.fault(
        element("storageResources", id) + ".config",
        fmt::format("storage {} can be added or removed, but not edited; add storage with another id", quote(id)));
  }
  for (const std::string& id : edited(before.compute_resources(), after.compute_resources())) {
    check.fault(element("computeResources", id) + ".config",
                fmt::format("compute resource {} can be added or removed, but not edited; add one with another id and "
                            "move its node sets there",
                            quote(id)));
  }
  check_home(before, after, check);
  check_moves(before, after, check);
  const std::string& version = before.orchestrator().slurm().controller_version();
  if (version != after.orchestrator().slurm().controller_version()) {
    check.fault("orchestrator.slurm.controllerVersion", fmt::format("is fixed when a cluster is created; leave it {}",
                                                                    version.empty() ? "out" : "at " + version));
  }
  return check.take_faults();
}

Faults google_faults_of_update(const model::Cluster& before, const model::Cluster& after, std::string_view location) {
  Ids known;
  for (const Fault& fault : google_faults(before, location)) known.insert(fault.message);
  Faults faults = google_update_faults(before, after);
  for (Fault& fault : google_faults(after, location)) {
    if (!known.contains(fault.message)) faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace hostler
