#include "providers/gce/instance.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "providers/gce/marks.h"
#include "providers/gce/project.h"
#include "spec/cloud_names.h"
#include "spec/machines.h"
#include "spec/names.h"
#include "spec/references.h"

// Requests go to the beta API, which alone has maintenanceInterval.
namespace hostler::gce {
namespace {

constexpr const char* kLocalSsd = "local-ssd";

Json unless_empty(Json object) { return object.members().empty() ? Json() : std::move(object); }

Json new_disk(const InstanceRecipe& recipe, const model::Disk& disk) {
  if (disk.type() == kLocalSsd) {
    return {{"type", "SCRATCH"},
            {"interface", "NVME"},
            {"autoDelete", true},
            {"deviceName", if_set(disk.device_name())},
            {"initializeParams", {{"diskType", kLocalSsd}}}};
  }
  Json labels = Json::map(recipe.group.cloud().labels());
  for (const auto& [key, value] : disk.labels()) labels.at(key) = value;
  return {{"type", "PERSISTENT"},
          {"autoDelete", !disk.keep()},
          {"deviceName", if_set(disk.device_name())},
          {"diskEncryptionKey", unless_empty({{"kmsKeyName", if_set(disk.kms_key())},
                                              {"kmsKeyServiceAccount", if_set(disk.kms_service_account())}})},
          {"initializeParams",
           {{"diskType", if_set(disk.type())},
            {"diskSizeGb", int64_text(disk.size_gb())},
            {"diskName", if_set(disk.name())},
            {"labels", Mark::of(recipe.cluster).labels(recipe.role, std::move(labels))},
            {"resourceManagerTags", Json::map(disk.resource_manager_tags())}}}};
}

Json boot_disk(const InstanceRecipe& recipe) {
  const model::BootDisk& given = recipe.group.cloud().boot_disk();
  model::Disk options = recipe.group.cloud().options().boot_disk_options();
  options.set_type(given.type());
  options.set_size_gb(given.size_gb());
  Json disk = new_disk(recipe, options);
  disk.at("boot") = true;
  disk.at("initializeParams").at("sourceImage") = given.image();
  const std::string& zone = recipe.offer.zone().empty() ? recipe.group.zone() : recipe.offer.zone();
  for (const std::string& pool : given.storage_pools()) {
    if (path_part(pool, "zones") == zone) disk.at("initializeParams").at("storagePool") = pool;
  }
  return disk;
}

// Local SSDs that belong to the machine type, as those of A3, A4, A4X and -lssd types do, come unasked.
Json disks(const InstanceRecipe& recipe) {
  Json list = Json::list_of(boot_disk(recipe));
  for (const model::Disk& disk : recipe.group.cloud().options().additional_disks()) list.add(new_disk(recipe, disk));
  return list;
}

Json network_interfaces(const model::InstanceOptions& options) {
  const bool gvnic = options.bandwidth_tier() == "gvnic_enabled" || options.bandwidth_tier() == "tier_1_enabled";
  Json list;
  for (const model::NetworkInterface& given : options.network_interfaces()) {
    std::string type = given.nic_type();
    if (type.empty()) type = gvnic ? "GVNIC" : options.bandwidth_tier() == "virtio_enabled" ? "VIRTIO_NET" : "";
    Json interface{{"subnetwork", given.subnetwork()},
                   {"nicType", if_set(type)},
                   {"stackType", if_set(given.stack_type())},
                   {"networkIP", if_set(given.network_ip())},
                   {"queueCount", if_set(given.queue_count())}};
    if (given.public_ip()) interface.at("accessConfigs").add({{"name", "external"}, {"type", "ONE_TO_ONE_NAT"}});
    list.add(std::move(interface));
  }
  return list;
}

Json scheduling(const InstanceRecipe& recipe) {
  const resolved::Offer& offer = recipe.offer;
  const model::InstanceOptions& options = recipe.group.cloud().options();
  Json made{{"maintenanceInterval", if_set(options.maintenance_interval())}};
  const bool spot = offer.provisioning_model() == resolved::SPOT;
  const bool flex = offer.provisioning_model() == resolved::FLEX_START;
  const bool preemptible = spot || (options.preemptible() && !flex && offer.reservation().empty());
  if (spot) {
    made.at("provisioningModel") = "SPOT";
    made.at("instanceTerminationAction") = offer.delete_when_preempted() ? "DELETE" : "STOP";
  } else if (flex) {
    made.at("provisioningModel") = "FLEX_START";
    made.at("instanceTerminationAction") = "DELETE";
    made.at("maxRunDuration") = Json{{"seconds", int64_text(offer.max_run_seconds())}};
  } else if (recipe.bound_to_reservation) {
    made.at("provisioningModel") = "RESERVATION_BOUND";
    made.at("instanceTerminationAction") = "DELETE";
  }
  if (preemptible) made.at("preemptible") = true;
  made.at("automaticRestart") = !preemptible && !flex;
  // None of these can be moved to another host while it runs.
  const bool fixed = preemptible || flex || recipe.bound_to_reservation || !recipe.policy.empty() ||
                     recipe.group.shape().gpu_count() > 0 || !options.confidential_type().empty() ||
                     recipe.group.machine_type().starts_with("h4d-") || recipe.group.machine_type().starts_with("h3-");
  // And an E2 must be.
  if (fixed || (!options.on_host_maintenance().empty() && !recipe.group.machine_type().starts_with("e2-"))) {
    made.at("onHostMaintenance") = fixed ? "TERMINATE" : options.on_host_maintenance();
  }
  return made;
}

// A reservation is named without its zone, which is the machine's.
Json reservation_affinity(const InstanceRecipe& recipe) {
  const std::string& reservation = recipe.offer.reservation();
  if (reservation.empty()) {
    const auto model = recipe.offer.provisioning_model();
    if (model != resolved::SPOT && model != resolved::FLEX_START) return {};
    return {{"consumeReservationType", "NO_RESERVATION"}};
  }
  const std::string path = fmt::format("projects/{}{}", path_part(reservation, "projects"),
                                       reservation.substr(reservation.find("/reservations/")));
  return {{"consumeReservationType", "SPECIFIC_RESERVATION"},
          {"key", "compute.googleapis.com/reservation-name"},
          {"values", Json::list_of(path)}};
}

Json metadata(const InstanceRecipe& recipe) {
  const model::InstanceOptions& options = recipe.group.cloud().options();
  const std::string controller =
      recipe.controller_address.empty() ? controller_name(recipe.cluster) : recipe.controller_address;
  // Otherwise a machine's short name resolves in its own zone alone.
  std::map<std::string, std::string> entries{{"VmDnsSetting", "GlobalDefault"}};
  if (options.disable_os_login()) entries["enable-oslogin"] = "FALSE";
  if (options.disable_automatic_updates()) entries["google_disable_automatic_updates"] = "TRUE";
  for (const auto& [key, value] : options.metadata()) entries[key] = fill_references(value, recipe.cluster, controller);
  entries["enable-guest-attributes"] = "TRUE";
  entries["startup-script"] = recipe.startup_script;
  Json items;
  for (const auto& [key, value] : entries) items.add({{"key", key}, {"value", value}});
  return {{"items", std::move(items)}};
}

Json machine_features(const model::InstanceOptions& options) {
  return unless_empty({{"threadsPerCore", if_set(options.threads_per_core())},
                       {"visibleCoreCount", if_set(options.visible_core_count())},
                       {"enableNestedVirtualization", if_set(options.nested_virtualization())},
                       {"enableUefiNetworking", if_set(options.uefi_networking())},
                       {"turboMode", if_set(options.turbo_mode())},
                       {"performanceMonitoringUnit", if_set(options.performance_monitoring_unit())}});
}

void add_protection(const model::InstanceOptions& options, Json& properties) {
  if (options.has_shielded_vm()) {
    properties.at("shieldedInstanceConfig") =
        Json{{"enableSecureBoot", options.shielded_vm().secure_boot()},
             {"enableVtpm", options.shielded_vm().vtpm()},
             {"enableIntegrityMonitoring", options.shielded_vm().integrity_monitoring()}};
  }
  if (!options.confidential_type().empty()) {
    properties.at("confidentialInstanceConfig").at("confidentialInstanceType") = options.confidential_type();
  }
}

// An address is given as it is, or as the public one of an interface that has one.
void add_static_address(const std::string& address, Json& body) {
  Json::Items interfaces = body["networkInterfaces"].items();
  const bool internal = address.starts_with("10.") || address.starts_with("172.") || address.starts_with("192.168.");
  if (!internal && interfaces.at(0).has("accessConfigs")) {
    Json access = interfaces[0]["accessConfigs"].item(0);
    access.at("natIP") = address;
    interfaces[0].at("accessConfigs") = Json::list_of(std::move(access));
  } else {
    interfaces.at(0).at("networkIP") = address;
  }
  body.at("networkInterfaces") = std::move(interfaces);
}

}  // namespace

Json instance_properties(const InstanceRecipe& recipe) {
  const resolved::CloudInstance& cloud = recipe.group.cloud();
  const model::InstanceOptions& options = cloud.options();
  Json properties{{"machineType", recipe.group.machine_type()},
                  {"disks", disks(recipe)},
                  {"networkInterfaces", network_interfaces(options)},
                  {"scheduling", scheduling(recipe)},
                  {"reservationAffinity", reservation_affinity(recipe)},
                  {"metadata", metadata(recipe)},
                  {"labels", Mark::of(recipe.cluster).labels(recipe.role, Json::map(cloud.labels()))},
                  {"tags", unless_empty({{"items", Json::list(cloud.network_tags())}})},
                  {"advancedMachineFeatures", machine_features(options)},
                  {"minCpuPlatform", if_set(options.min_cpu_platform())},
                  {"canIpForward", if_set(options.can_ip_forward())},
                  {"resourceManagerTags", Json::map(options.resource_manager_tags())}};
  add_protection(options, properties);
  if (!cloud.service_account().email().empty()) {
    properties.at("serviceAccounts")
        .add({{"email", cloud.service_account().email()}, {"scopes", Json::list(cloud.service_account().scopes())}});
  }
  if (!cloud.attached_gpu_type().empty()) {
    properties.at("guestAccelerators")
        .add({{"acceleratorType", cloud.attached_gpu_type()}, {"acceleratorCount", recipe.group.shape().gpu_count()}});
  }
  if (options.bandwidth_tier() == "tier_1_enabled") {
    properties.at("networkPerformanceConfig").at("totalEgressBandwidthTier") = "TIER_1";
  }
  if (!recipe.policy.empty()) properties.at("resourcePolicies").add(recipe.policy);
  return properties;
}

Json instance_body(const InstanceRecipe& recipe, const std::string& name, const std::string& zone, int index) {
  const std::string& project = recipe.cluster.project();
  Json::Members members = instance_properties(recipe).members();
  if (auto tags = members.extract("resourceManagerTags")) members["params"].at("resourceManagerTags") = tags.mapped();
  Json body(std::move(members));
  body.at("name") = name;
  body.at("machineType") = zonal_path(project, zone, "machineTypes", recipe.group.machine_type());

  Json::Items attached = body["disks"].items();
  for (Json& disk : attached) {
    Json& params = disk.at("initializeParams");
    if (params.has("diskType"))
      params.at("diskType") = zonal_path(project, zone, "diskTypes", params["diskType"].text());
    // A disk's name is the zone's alone, so each of a group's machines puts its own before it.
    if (params.has("diskName") && recipe.group.static_count() + recipe.group.dynamic_count() > 1) {
      params.at("diskName") = cloud_name(name, params["diskName"].text());
    }
  }
  if (recipe.role == "controller") {
    attached.push_back({{"type", "PERSISTENT"},
                        {"autoDelete", false},
                        {"deviceName", kStateDiskDevice},
                        {"source", zonal_path(project, zone, "disks", state_disk_name(recipe.cluster.name()))}});
  }
  body.at("disks") = std::move(attached);

  if (body.has("guestAccelerators")) {
    Json gpus = body["guestAccelerators"].item(0);
    gpus.at("acceleratorType") = zonal_path(project, zone, "acceleratorTypes", gpus["acceleratorType"].text());
    body.at("guestAccelerators") = Json::list_of(std::move(gpus));
  }
  if (!recipe.policy.empty()) {
    body.at("resourcePolicies") =
        Json::list_of(regional_path(project, zone.substr(0, zone.rfind('-')), "resourcePolicies", recipe.policy));
  }
  const auto& addresses = recipe.group.cloud().options().static_ips();
  if (index < addresses.size()) add_static_address(addresses[index], body);
  return body;
}

bool made_one_by_one(const resolved::MachineGroup& group) {
  const model::InstanceOptions& options = group.cloud().options();
  return !options.static_ips().empty() || !options.boot_disk_options().name().empty() ||
         std::ranges::any_of(options.network_interfaces(), [](const auto& nic) { return !nic.network_ip().empty(); }) ||
         std::ranges::any_of(options.additional_disks(),
                             [](const model::Disk& disk) { return !disk.name().empty() && disk.type() != kLocalSsd; });
}

}  // namespace hostler::gce
