#include <fmt/core.h>

#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/compute.h"
#include "spec/machine_families.h"
#include "spec/names.h"

namespace hostler {
namespace {

void note_list(Strings& notes, std::string_view lead, const Ids& items) {
  if (!items.empty()) notes.push_back(fmt::format("{}: {}", lead, join(items, ", ")));
}

Ids settings_without_effect(const model::Cluster& spec, const resolved::Cluster& cluster) {
  Ids kinds;
  const auto add = [&](const std::string& kind, bool present) {
    if (present) kinds.insert(kind);
  };
  const model::Disk& state = spec.controller().state_disk();
  add("the state disk's name and deviceName", !state.name().empty() || !state.device_name().empty());
  for (const auto& [key, value] : spec.orchestrator().slurm().cloud_config())
    add("cloudConfig." + key, needs_other_topology(key, value));
  for (const resolved::MachineGroup* group : machine_groups(cluster)) {
    add("controllerVersion, on an image that is not one of Google's",
        !spec.orchestrator().slurm().controller_version().empty() &&
            slurm_release_of(group->cloud().boot_disk().image()).empty());
    add("placement.opportunisticMaintenance", group->cloud().placement().opportunistic_maintenance());
  }
  for (const auto& [id, image] : spec.images()) {
    const model::Software& software = image.software();
    add("in the image " + id + ", the software other than Ansible and Docker",
        software.rdma_tunables() || software.wait_for_gpu_networks() || software.lustre_client_port() != 0 ||
            !software.ssh_host_patterns().empty() || software.docker().world_writable());
  }
  for (const auto& [id, storage] : spec.storage_resources()) {
    const model::StorageResourceConfig& config = storage.config();
    const bool is_made = config.has_new_filestore() || config.has_new_lustre() || config.has_new_nfs_server();
    add("dynamicTierOptions", config.new_lustre().has_dynamic_tier_options());
    add("the networkId of " + id, !is_made && !storage.network_id().empty());
    add("the labels of " + id, !is_made && !config.has_new_bucket() && !storage.labels().empty());
  }
  return kinds;
}

void note_software(const resolved::Cluster& cluster, Strings& notes) {
  Ids left_out;
  const auto add = [&](const model::Software& software) {
    if (software.ops_agent()) left_out.insert("the Ops Agent");
    if (software.rdma_drivers()) left_out.insert("RDMA drivers");
  };
  Ids without_driver;
  for (const resolved::MachineGroup* group : machine_groups(cluster)) {
    add(group->cloud().software());
    if (group->shape().gpu_count() > 0 && group->cloud().boot_disk().image().ends_with("-lts-arm64"))
      without_driver.insert(group->id());
  }
  for (const auto& [id, image] : cluster.cloud().images()) add(image.software());
  note_list(notes, "hostler does not install these, so the image must have them", left_out);
  note_list(notes, "Google's public image for Arm has no NVIDIA driver; name one that has in the bootDisk.image of",
            without_driver);
}

void note_access(const resolved::Cluster& cluster, Strings& notes) {
  if (cluster.cloud().os_login())
    notes.emplace_back("OS Login is on: whoever has roles/compute.osLogin in the project can log in");
  Ids buckets;
  for (const resolved::Storage& storage : cluster.storage()) {
    if (storage.kind() == resolved::Storage::BUCKET && storage.existing()) buckets.insert(storage.resource());
  }
  if (cluster.cloud().service_accounts().contains(kNodesAccount))
    note_list(notes, "until the cluster is deleted, its machines may read and write these buckets", buckets);
  for (const auto& [id, network] : cluster.cloud().networks()) {
    if (!network.config().new_network().options().shared_vpc_host()) continue;
    return notes.push_back("the project becomes a Shared VPC host, and stays one when the cluster is deleted");
  }
}

}  // namespace

void note_cloud(const model::Cluster& spec, const resolved::Cluster& cluster, Strings& notes) {
  note_list(notes, "these settings have no effect on the gce provider", settings_without_effect(spec, cluster));
  note_software(cluster, notes);
  note_access(cluster, notes);
  Ids unused = keys_of(spec.compute_resources());
  Ids unread;
  for (const model::SlurmNodeSet& set : spec.orchestrator().slurm().node_sets()) {
    unused.erase(set.compute_id());
    const Compute compute = compute_of(spec, spec.compute_resources().at(set.compute_id()));
    if (compute.type_assumed) unread.emplace(last_name(compute.reservation));
  }
  note_list(notes, "no node set uses these computeResources", unused);
  note_list(notes, "a deploy reads the machine type from these reservations", unread);
}

}  // namespace hostler
