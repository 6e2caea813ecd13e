#include "spec/notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "spec/beta_notes.h"
#include "spec/checker.h"
#include "spec/cloud.h"
#include "spec/cloud_options.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/hosts.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/offers.h"

namespace hostler {
namespace {

// Adds "LEAD: a, b and 3 more", unless there are no names.
void note_names(Strings& notes, std::string_view lead, const Ids& names) {
  constexpr size_t kMostListed = 5;
  if (names.empty()) return;
  Strings listed;
  for (const std::string& name : names) {
    if (listed.size() < kMostListed) listed.push_back(is_word(name, "._-/:") ? name : quote(name));
  }
  const size_t rest = names.size() - listed.size();
  notes.push_back(fmt::format("{}: {}{}", lead, join(listed, ", "), rest > 0 ? fmt::format(" and {} more", rest) : ""));
}

void note_simulation(const resolved::Cluster& cluster, Strings& notes) {
  const auto is_real = [](const resolved::MachineGroup& set) { return set.shape().discovered(); };
  const bool some_real = std::ranges::any_of(cluster.node_sets(), is_real);
  if (some_real)
    notes.emplace_back(
        "nodes of the type host have this machine's real CPUs, memory and GPUs, and no job is held to its share");
  if (some_real && std::ranges::all_of(cluster.node_sets(), is_real)) return;
  const bool gpus =
      std::ranges::any_of(cluster.node_sets(), [](const auto& set) { return set.shape().gpu_count() > 0; });
  notes.push_back(fmt::format("{}machine shapes are simulated: nodes share this machine's CPUs and memory{}",
                              some_real ? "the other " : "",
                              gpus ? ", and their GPUs are stand-ins that compute nothing" : ""));
}

// The kinds of setting in the spec that only mean something in a cloud.
Ids cloud_settings(const model::Cluster& spec) {
  Ids kinds = cloud_options(spec);
  const auto add = [&](const char* kind, bool present) {
    if (present) kinds.insert(kind);
  };
  const model::SlurmLoginNodes& login = spec.orchestrator().slurm().login_nodes();
  add("project", !spec.project().empty());
  add("zones", !spec.zone().empty() || !login.zone().empty());
  add("labels", !spec.labels().empty() || !login.labels().empty());
  add("networks", !spec.network_resources().empty());
  add("boot disks", login.has_boot_disk());
  add("OS Login", login.has_enable_os_login());
  add("public IPs", login.has_enable_public_ips());
  for (const auto& node_set : spec.orchestrator().slurm().node_sets()) {
    add("labels", !node_set.compute_instance().labels().empty());
    add("boot disks", node_set.compute_instance().has_boot_disk());
  }
  for (const auto& [id, resource] : spec.compute_resources()) {
    const Compute compute = compute_of(spec, resource);
    add("zones", !compute.zone.empty());
    add("purchase models", compute.provisioning_model != resolved::ON_DEMAND);
  }
  for (const auto& [id, resource] : spec.storage_resources()) {
    const model::StorageResourceConfig& config = resource.config();
    const model::NewBucketConfig& bucket = config.new_bucket();
    add("storage capacities", config.has_new_filestore() || config.has_new_lustre());
    add("storage tiers", config.has_new_filestore() || bucket.has_storage_class() || bucket.has_autoclass());
    add("NFS versions", config.new_filestore().protocol() != model::NewFilestoreConfig::PROTOCOL_UNSPECIFIED);
    add("bucket namespaces", bucket.has_hierarchical_namespace());
  }
  add_beta_cloud_settings(spec, kinds);
  return kinds;
}

void note_compute(const model::Cluster& spec, Strings& notes) {
  Ids unused_compute = keys_of(spec.compute_resources());
  Ids unused_reservations = keys_of(spec.local().reservations());
  Ids assumed;
  Ids overruled;
  for (const auto& node_set : spec.orchestrator().slurm().node_sets()) {
    const model::ComputeResource& resource = spec.compute_resources().at(node_set.compute_id());
    const Compute compute = compute_of(spec, resource);
    const std::string& own_type = resource.config().new_reserved_instances().machine_type();
    unused_compute.erase(node_set.compute_id());
    unused_reservations.erase(compute.described_by);
    for (const model::Capacity& way : node_set.capacity()) {
      unused_reservations.erase(local_reservation_key(spec.local(), way.reservation()));
    }
    if (compute.type_assumed) assumed.emplace(last_name(compute.reservation));
    if (!own_type.empty() && bare_machine_type(own_type) != bare_machine_type(compute.machine_type)) {
      overruled.insert(node_set.id());
    }
  }
  for (const std::string& name : assumed) {
    notes.push_back(
        fmt::format("reservation {0} stands for {1} machines; to change that, set local.reservations.{0}.machineType",
                    name, kDefaultReservedType));
  }
  note_names(notes, "local.reservations replaces the machine type of these node sets", overruled);
  note_names(notes, "no node set uses these computeResources", unused_compute);
  note_names(notes, "no node set uses these local.reservations", unused_reservations);
}

void note_unmounted_storage(const resolved::Cluster& cluster, Strings& notes) {
  Ids unmounted;
  for (const auto& storage : cluster.storage()) unmounted.insert(storage.id());
  for (const auto& mount : cluster.controller().mounts()) unmounted.erase(mount.storage_id());
  for (const auto& mount : cluster.login().mounts()) unmounted.erase(mount.storage_id());
  for (const auto& node_set : cluster.node_sets()) {
    for (const auto& mount : node_set.mounts()) unmounted.erase(mount.storage_id());
  }
  note_names(notes, "this storage is in no storageConfigs, so no machine mounts it", unmounted);
}

void note_node_sets(const model::Cluster& spec, const resolved::Cluster& cluster, Strings& notes) {
  Ids outside;
  Ids never_suspended;
  for (const auto& node_set : spec.orchestrator().slurm().node_sets()) {
    outside.insert(node_set.id());
    if (node_set.has_suspend_time() && node_set.max_dynamic_node_count() == 0) never_suspended.insert(node_set.id());
  }
  for (const auto& partition : cluster.partitions()) {
    for (const std::string& id : partition.node_set_ids()) outside.erase(id);
  }
  note_names(notes, "these node sets are in no partition, so they run no jobs", outside);
  note_names(notes, "suspendTime has no effect on node sets without dynamic nodes", never_suspended);
}

void note_on_hosts(const model::Cluster& spec, Strings& notes) {
  Ids kinds = cloud_settings(spec);
  kinds.erase("mount options");
  kinds.erase("NFS mount options");
  if (spec.has_local()) kinds.insert("local");
  if (!spec.compute_resources().empty()) kinds.insert("computeResources");
  if (!spec.images().empty()) kinds.insert("images");
  if (!kinds.empty()) notes.push_back("these settings have no effect on the hosts provider: " + join(kinds, ", "));
  note_beta_fields(spec, notes);
}

void note_on_local(const model::Cluster& spec, const resolved::Cluster& cluster, Strings& notes) {
  note_simulation(cluster, notes);
  if (const Ids kinds = cloud_settings(spec); !kinds.empty()) {
    notes.push_back(kCloudSettingsNote + join(kinds, ", "));
  }
  note_beta_fields(spec, notes);
  note_names(notes, "local machines use this machine's software, so these images are not built",
             keys_of(spec.images()));
  note_compute(spec, notes);
}

Ids groups_with_scripts(const model::Cluster& spec) {
  Ids groups;
  const auto has_scripts = [](const auto& group) {
    return !group.startup_script().empty() || !group.runners().empty();
  };
  for (const auto& [id, image] : spec.images()) {
    if (is_for_gce(spec) && has_scripts(image)) groups.insert("images/" + id);
  }
  if (has_scripts(spec.controller())) groups.insert("controller");
  if (has_scripts(spec.orchestrator().slurm().login_nodes())) groups.insert("login");
  for (const auto& node_set : spec.orchestrator().slurm().node_sets()) {
    if (has_scripts(node_set.compute_instance())) groups.insert(node_set.id());
  }
  return groups;
}

}  // namespace

Strings notes_on(const model::Cluster& spec, const resolved::Cluster& cluster, bool scripts_skipped) {
  Strings notes;
  if (cluster.provider() == kLocalProvider) note_on_local(spec, cluster, notes);
  if (cluster.provider() == kHostsProvider) note_on_hosts(spec, notes);
  if (cluster.has_cloud()) note_cloud(spec, cluster, notes);
  note_unmounted_storage(cluster, notes);
  note_node_sets(spec, cluster, notes);
  if (scripts_skipped) note_names(notes, "these start-up scripts are skipped", groups_with_scripts(spec));
  return notes;
}

}  // namespace hostler
