#include "spec/hosts.h"

#include <algorithm>

#include "spec/hostlist.h"

namespace hostler {
namespace {

using StorageConfigs = google::protobuf::RepeatedPtrField<model::StorageConfig>;

void place_on(const Strings& destinations, resolved::MachineGroup& group) {
  group.set_machine_type("host");
  group.clear_zone();
  group.clear_shape();
  group.clear_provisioning_model();
  group.set_static_count(static_cast<int>(destinations.size()));
  for (const std::string& destination : destinations) group.add_hosts()->set_destination(destination);
}

void add_mount_options(const StorageConfigs& configs, resolved::MachineGroup& group) {
  for (resolved::Mount& mount : *group.mutable_mounts()) {
    const auto given = std::ranges::find(configs, mount.path(), &model::StorageConfig::local_mount);
    if (given != configs.end() && mount.options().empty()) mount.set_options(given->mount_options());
  }
}

// A share that the file does not place on the controller is the folder there that the others know it by.
void place_shares(const resolved::MachineGroup& group, resolved::Cluster& cluster) {
  auto& own = *cluster.mutable_controller()->mutable_mounts();
  for (const resolved::Mount& mount : group.mounts()) {
    const auto storage = std::ranges::find(cluster.storage(), mount.storage_id(), &resolved::Storage::id);
    if (storage->kind() != resolved::Storage::CONTROLLER_SHARE) continue;
    if (std::ranges::count(own, mount.storage_id(), &resolved::Mount::storage_id) == 0) *own.Add() = mount;
  }
  std::ranges::sort(own, {}, &resolved::Mount::path);
}

}  // namespace

bool is_for_hosts(const model::Cluster& spec) { return lower(spec.provider()) == kHostsProvider; }

Strings expand_hosts(const google::protobuf::RepeatedPtrField<std::string>& entries) {
  Strings names;
  for (const std::string& entry : entries) {
    for (const std::string& name : expand_hostlist(entry)) names.emplace_back(trim(name));
  }
  return names;
}

std::string machine_of(const std::string& destination) { return destination.substr(destination.rfind('@') + 1); }

void resolve_hosts(const model::Cluster& spec, resolved::Cluster& cluster) {
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  const Strings controller{std::string(trim(spec.controller().host()))};
  const Strings logins = expand_hosts(slurm.login_nodes().hosts());
  place_on(controller, *cluster.mutable_controller());
  place_on(logins.empty() ? controller : logins, *cluster.mutable_login());
  place_shares(cluster.login(), cluster);
  add_mount_options(spec.controller().storage_configs(), *cluster.mutable_controller());
  add_mount_options(slurm.login_nodes().storage_configs(), *cluster.mutable_login());
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    place_on(expand_hosts(slurm.node_sets(i).hosts()), *cluster.mutable_node_sets(i));
    place_shares(cluster.node_sets(i), cluster);
    add_mount_options(slurm.node_sets(i).storage_configs(), *cluster.mutable_node_sets(i));
    // The login nodes may have taken this set's mounts for their own.
    add_mount_options(slurm.node_sets(i).storage_configs(), *cluster.mutable_login());
  }
  for (resolved::Partition& partition : *cluster.mutable_partitions()) {
    if (!partition.node_set_ids().empty()) continue;
    for (const resolved::MachineGroup& set : cluster.node_sets()) partition.add_node_set_ids(set.id());
  }
  for (resolved::Storage& storage : *cluster.mutable_storage()) {
    // The files are the hosts' own, and never go with the cluster.
    storage.set_existing(true);
    if (storage.kind() != resolved::Storage::NFS) continue;
    const model::ExistingNfsConfig& config = spec.storage_resources().at(storage.id()).config().existing_nfs();
    storage.set_source(storage.resource());
    storage.set_fs_type(config.fs_type().empty() ? "nfs" : config.fs_type());
    storage.set_mount_options(config.mount_options());
  }
}

}  // namespace hostler
