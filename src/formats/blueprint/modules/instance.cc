#include "formats/blueprint/modules/instance.h"

#include <fmt/core.h>

#include "formats/blueprint/modules/networks.h"
#include "spec/checker.h"

namespace hostler::blueprint {
namespace {

constexpr const char* kDefaultImage =
    "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-12-hpc-rocky-linux-8";

// From an entry of additional_disks, or from the module itself for its boot disk.
template <typename Settings>
void read_disk_options(const Settings& given, const std::string& auto_delete, model::Disk& disk) {
  disk.set_keep(!given[auto_delete].flag(true));
  read_text_map(given["disk_labels"], *disk.mutable_labels());
  read_text_map(given["disk_resource_manager_tags"], *disk.mutable_resource_manager_tags());
  disk.set_kms_key(given["disk_encryption_key"].text());
  disk.set_kms_service_account(given["disk_encryption_key_service_account"].text());
}

void read_disks(const Module& module, const InstanceDefaults& defaults, const std::string& path, Instance& instance) {
  instance.boot_disk.set_type(module["disk_type"].fills(path + ".bootDisk.type").text(defaults.disk_type));
  instance.boot_disk.set_size_gb(module["disk_size_gb"].fills(path + ".bootDisk.sizeGb").integer(50));
  instance.boot_disk.set_image(read_image(module["instance_image"].fills(path + ".bootDisk.image"), kDefaultImage));
  model::Disk boot;
  read_disk_options(module, "disk_auto_delete", boot);
  if (boot.ByteSizeLong() > 0) *instance.options.mutable_boot_disk_options() = boot;
  for (const Setting& given : module["additional_disks"].items()) {
    given.fills(element(path + ".instanceOptions.additionalDisks", instance.options.additional_disks_size()));
    model::Disk& disk = *instance.options.add_additional_disks();
    disk.set_name(given["disk_name"].text());
    disk.set_device_name(given["device_name"].text());
    disk.set_type(given["disk_type"].text());
    disk.set_size_gb(given["disk_size_gb"].integer());
    read_disk_options(given, "auto_delete", disk);
    if (given["boot"].flag()) given["boot"].unsupported("a machine has one boot disk");
  }
}

void read_interfaces(const Module& module, const std::string& path, const Draft& draft,
                     model::InstanceOptions& options) {
  const Setting primary = required(module["subnetwork_self_link"]).fills(path + ".networkInterfaces[0]");
  *options.add_network_interfaces() = interface_on(primary.text(), draft);
  for (const Setting& given : module["additional_networks"].items()) {
    given.fills(element(path + ".networkInterfaces", options.network_interfaces_size()));
    model::NetworkInterface& interface = *options.add_network_interfaces();
    interface = interface_on(given["subnetwork"].text(), draft);
    const std::string network_id = network_for(given["network"], draft);
    if (interface.network_id().empty()) interface.set_network_id(network_id);
    given["subnetwork_project"].value();
    interface.set_nic_type(given["nic_type"].text());
    interface.set_stack_type(given["stack_type"].text());
    interface.set_network_ip(given["network_ip"].text());
    interface.set_queue_count(small_integer(given["queue_count"]));
    interface.set_public_ip(!given["access_config"].items().empty());
    given["access_config"].value();
    for (const char* key : {"ipv6_access_config", "alias_ip_range"}) {
      if (!given[key].items().empty()) given[key].without_effect("hostler gives an interface one IPv4 address");
    }
  }
}

void read_features(const Module& module, const std::string& path, const Draft& draft, model::InstanceOptions& options) {
  const Setting& features = module["advanced_machine_features"].fills(path);
  const bool smt = retired(module["enable_smt"], draft, "advanced_machine_features").flag();
  // Once the object is given, what it leaves out is the platform's.
  options.set_threads_per_core(
      small_integer(features["threads_per_core"].fills(path + ".threadsPerCore"), features || smt ? 0 : 1));
  options.set_visible_core_count(small_integer(features["visible_core_count"]));
  const auto feature = [&](const char* key) { return Setting(draft.cloud_only(features[key], "virtual machines")); };
  options.set_nested_virtualization(feature("enable_nested_virtualization").flag());
  options.set_uefi_networking(feature("enable_uefi_networking").flag());
  options.set_turbo_mode(feature("turbo_mode").text());
  options.set_performance_monitoring_unit(feature("performance_monitoring_unit").text());
}

std::string read_gpus(const Setting& accelerators) {
  const std::vector<Setting> list = accelerators.items();
  if (list.size() > 1) accelerators.refuse("may name only one kind of GPU");
  if (list.empty()) return {};
  const std::string type = required(list[0]["type"]).text();
  const int64_t count = required(list[0]["count"]).integer();
  return count == 0 ? "" : fmt::format("{}:{}", type, count);
}

void mark_cloud_only(const Module& module, const Draft& draft) {
  const auto mark = [&](const char* what, const char* inputs) {
    for (const std::string& input : words(inputs)) draft.cloud_only(module[input], what);
  };
  mark("disks",
       "disk_type disk_size_gb disk_auto_delete disk_labels disk_resource_manager_tags disk_encryption_key "
       "disk_encryption_key_service_account additional_disks");
  mark("images", "instance_image");
  mark("networks but its own", "subnetwork_self_link additional_networks bandwidth_tier can_ip_forward tags");
  mark("service accounts", "service_account service_account_email service_account_scopes");
  mark("OS Login", "enable_oslogin");
  mark("zones", "zone region");
  mark("virtual machines",
       "metadata allow_automatic_updates enable_confidential_vm enable_shielded_vm shielded_instance_config "
       "resource_manager_tags min_cpu_platform on_host_maintenance preemptible");
}

}  // namespace

Instance read_instance(const Module& module, const InstanceDefaults& defaults, const std::string& path, Draft& draft) {
  Instance instance{.machine_type = module["machine_type"].text(defaults.machine_type),
                    .gpus = read_gpus(module["guest_accelerator"])};
  const std::string at = path + ".instanceOptions";
  model::InstanceOptions& options = instance.options;
  read_disks(module, defaults, path, instance);
  read_interfaces(module, at, draft, options);
  read_features(module, at, draft, options);
  read_shielding(module, options);
  options.set_bandwidth_tier(module["bandwidth_tier"].fills(at + ".bandwidthTier").text());
  read_metadata(module["metadata"], *options.mutable_metadata());
  read_text_map(module["resource_manager_tags"], *options.mutable_resource_manager_tags());
  options.set_min_cpu_platform(module["min_cpu_platform"].text());
  options.set_on_host_maintenance(
      module["on_host_maintenance"].fills(at + ".onHostMaintenance").text(defaults.on_host_maintenance));
  options.set_can_ip_forward(module["can_ip_forward"].flag());
  options.set_preemptible(module["preemptible"].flag());
  options.set_disable_os_login(!module["enable_oslogin"].flag(true));
  options.set_disable_automatic_updates(!module["allow_automatic_updates"].flag(true));
  if (module["enable_confidential_vm"].flag()) options.set_confidential_type("SEV");
  read_texts(module["tags"], instance.tags);

  const Setting account = retired(module["service_account"], draft, "service_account_email");
  instance.service_account.set_email(module["service_account_email"].text(account["email"].text()));
  read_texts(account["scopes"], *instance.service_account.mutable_scopes());
  read_texts(module["service_account_scopes"], *instance.service_account.mutable_scopes());

  module["region"].value();
  if (const std::string project = project_of(module, draft); project != draft.cluster.project()) {
    module["project_id"].unsupported("all machines are in the controller's project, " + draft.cluster.project());
  }
  without_effect(module, "instance_image_custom", "any image is accepted");
  unsupported(module, "instance_template", "hostler makes its own instance templates");
  mark_cloud_only(module, draft);
  return instance;
}

Instance read_head_instance(const Module& module, const std::string& path, Draft& draft) {
  module["machine_type"].fills(path + ".machineType");
  Instance instance = read_instance(module, {"c2-standard-4", "pd-ssd", "MIGRATE"}, path, draft);
  if (!retired(module["disable_smt"], draft, "advanced_machine_features").flag(true)) {
    instance.options.set_threads_per_core(0);
  }
  read_texts(draft.cloud_only(module["static_ips"], "addresses to choose").fills(path + ".instanceOptions.staticIps"),
             *instance.options.mutable_static_ips());
  if (!instance.gpus.empty()) module["guest_accelerator"].without_effect("only compute nodes get GPUs attached");
  return instance;
}

void read_shielding(const Module& module, model::InstanceOptions& options) {
  const Setting& config = module["shielded_instance_config"];
  model::ShieldedVm shielding;
  shielding.set_secure_boot(config["enable_secure_boot"].flag(true));
  shielding.set_vtpm(config["enable_vtpm"].flag(true));
  shielding.set_integrity_monitoring(config["enable_integrity_monitoring"].flag(true));
  if (module["enable_shielded_vm"].flag()) {
    *options.mutable_shielded_vm() = shielding;
  } else {
    config.without_effect("enable_shielded_vm is off");
  }
}

bool read_public_ips(const Module& module, const std::string& role, const Draft& draft) {
  const std::string name = "enable_" + role + "public_ips";
  const Setting opposite = retired(module["disable_" + role + "public_ips"], draft, name);
  return draft.cloud_only(module[name], "public addresses")
      .flag(!draft.cloud_only(opposite, "public addresses").flag(true));
}

google::protobuf::Duration read_script_timeout(const Setting& seconds) {
  constexpr int64_t kLongest = 30 * 86400;
  const int64_t given = seconds.integer();
  google::protobuf::Duration limit;
  limit.set_seconds(given == 0 ? kLongest : std::min(given, kLongest));
  return limit;
}

}  // namespace hostler::blueprint
