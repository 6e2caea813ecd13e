#include "spec/cloud_options.h"

namespace hostler {

Ids cloud_options(const model::Cluster& spec) {
  Ids kinds;
  const auto add = [&](const char* kind, bool present) {
    if (present) kinds.insert(kind);
  };
  const auto add_machine = [&](const auto& group) {
    model::InstanceOptions options = group.instance_options();
    add("networks", !options.network_interfaces().empty());
    options.clear_network_interfaces();
    options.clear_threads_per_core();
    options.clear_visible_core_count();
    add("instance options", options.ByteSizeLong() > 0);
    add("software to install", group.software().ByteSizeLong() > 0);
    add("file system types", !group.local_ssd().fs_type().empty());
  };
  const auto add_mounts = [&](const auto& group) {
    for (const auto& mount : group.storage_configs()) add("mount options", !mount.mount_options().empty());
  };

  const model::Controller& controller = spec.controller();
  add_machine(controller);
  add_mounts(controller);
  add("zones", !controller.zone().empty());
  add("boot disks", controller.has_boot_disk());
  add("the controller's state disk", controller.has_state_disk());
  add("labels", !controller.labels().empty());
  add("public IPs", controller.has_enable_public_ips());
  add("network tags", !controller.network_tags().empty());
  add("service accounts", controller.has_service_account() || !spec.service_accounts().empty());
  add("APIs to enable", !spec.services().empty());

  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  add("cloudConfig", !slurm.cloud_config().empty());
  add_machine(slurm.login_nodes());
  add_mounts(slurm.login_nodes());
  for (const model::SlurmNodeSet& node_set : slurm.node_sets()) {
    add_machine(node_set.compute_instance());
    add_mounts(node_set);
    add("placement", node_set.placement().ByteSizeLong() > 0);
  }
  for (const auto& [id, storage] : spec.storage_resources()) {
    const model::StorageResourceConfig& config = storage.config();
    add("labels", !storage.labels().empty());
    add("NFS servers' machines", config.has_new_nfs_server());
    add("file system types", !config.existing_nfs().fs_type().empty());
    add("storage options",
        config.new_filestore().has_options() || config.new_lustre().has_options() || config.new_bucket().has_options());
  }
  return kinds;
}

}  // namespace hostler
