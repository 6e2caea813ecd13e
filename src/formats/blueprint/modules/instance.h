#pragma once

#include <google/protobuf/duration.pb.h>

#include <string>

#include "formats/blueprint/modules/mounts.h"
#include "formats/blueprint/modules/reading.h"

// What the controller, login and nodeset modules all say of their machines.
namespace hostler::blueprint {

inline constexpr const char* kInstanceInputs =
    "project_id region zone machine_type labels metadata instance_image instance_image_custom instance_template "
    "allow_automatic_updates disk_type disk_size_gb disk_auto_delete disk_labels disk_resource_manager_tags "
    "disk_encryption_key disk_encryption_key_service_account enable_confidential_vm enable_shielded_vm "
    "shielded_instance_config enable_oslogin can_ip_forward advanced_machine_features resource_manager_tags enable_smt "
    "min_cpu_platform on_host_maintenance preemptible service_account_email service_account_scopes service_account "
    "bandwidth_tier subnetwork_self_link ";
inline constexpr const char* kInstanceListInputs = "tags additional_disks additional_networks guest_accelerator ";

struct Instance {
  std::string machine_type;
  // As TYPE:COUNT, or empty.
  std::string gpus;
  model::BootDisk boot_disk;
  model::InstanceOptions options;
  model::ServiceAccount service_account;
  TextList tags;
};

struct InstanceDefaults {
  const char* machine_type;
  const char* disk_type;
  const char* on_host_maintenance;
};

// `path` is that of the message with the bootDisk and the instanceOptions.
Instance read_instance(const Module& module, const InstanceDefaults& defaults, const std::string& path, Draft& draft);
// With what only the controller and login modules have.
Instance read_head_instance(const Module& module, const std::string& path, Draft& draft);
void read_shielding(const Module& module, model::InstanceOptions& options);
// Of enable_ROLEpublic_ips and its retired opposite.
bool read_public_ips(const Module& module, const std::string& role, const Draft& draft);
// Where 0 is no limit.
google::protobuf::Duration read_script_timeout(const Setting& seconds);

// What the controller's settings mean for one kind of machine.
struct Duties {
  Mounts mounts;
  Startup startup;
  Setting timeout;
};

// Fills what the controller, the login nodes and a node set's computeInstance have in common. Returns all its mounts.
template <typename Group>
Mounts fit_out(const Module& module, const Instance& instance, const Duties& duties, const std::string& path,
               Group& group, Draft& draft) {
  *group.mutable_boot_disk() = instance.boot_disk;
  *group.mutable_instance_options() = instance.options;
  read_labels(module, draft, *group.mutable_labels());
  add_runners(duties.startup, path, group);
  if (const auto& ssd = duties.startup.local_ssd) {
    ssd->origin.fills(path + ".localSsd");
    *group.mutable_local_ssd() = ssd->part;
  }
  if (duties.timeout) {
    *group.mutable_startup_script_timeout() = read_script_timeout(duties.timeout.fills(path + ".startupScriptTimeout"));
  }
  draft.startups_run.insert(duties.startup.modules.begin(), duties.startup.modules.end());
  Mounts mounts = duties.mounts;
  mounts.insert(mounts.end(), duties.startup.mounts.begin(), duties.startup.mounts.end());
  return mounts;
}

// The same, and the rest of what the controller and the login nodes have in common.
template <typename Group>
void fit_out_head(const Module& module, const std::string& role, const Duties& duties, const std::string& path,
                  Group& group, Draft& draft) {
  const Instance instance = read_head_instance(module, path, draft);
  add_mounts(fit_out(module, instance, duties, path, group, draft), path, *group.mutable_storage_configs());
  group.set_machine_type(instance.machine_type);
  group.set_enable_public_ips(read_public_ips(module, role, draft));
  *group.mutable_network_tags() = instance.tags;
  module["tags"].fills(path + ".networkTags");
  module["service_account_email"].fills(path + ".serviceAccount");
  if (instance.service_account.ByteSizeLong() > 0) *group.mutable_service_account() = instance.service_account;
}

}  // namespace hostler::blueprint
