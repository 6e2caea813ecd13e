#include "spec/checker.h"
#include "spec/offers.h"

namespace hostler {
namespace {

void check_chosen(const std::string& path, const google::protobuf::Message& config, Checker& check) {
  const auto* choice = config.GetDescriptor()->oneof_decl(0);
  if (config.GetReflection()->HasOneof(config, choice)) return;
  Strings names;
  for (int i = 0; i < choice->field_count(); ++i) names.push_back(choice->field(i)->json_name());
  check.fault(path, "needs one of " + join(names, ", "));
}

void check_capacity(const std::string& path, int64_t gigabytes, Checker& check) {
  if (check.required(path, gigabytes != 0)) check.in_range(path, gigabytes, 1, INT64_MAX);
}

void check_network(const std::string& path, const model::NetworkResourceConfig& config, Checker& check) {
  check_chosen(path, config, check);
  if (config.has_new_network()) check.resource_name(path + ".newNetwork.network", config.new_network().network());
  if (config.has_existing_network()) {
    check.resource_name(path + ".existingNetwork.network", config.existing_network().network());
    check.resource_name(path + ".existingNetwork.subnetwork", config.existing_network().subnetwork());
  }
}

void check_filestore(const std::string& path, const model::NewFilestoreConfig& config, Checker& check) {
  check.resource_name(path + ".filestore", config.filestore());
  if (config.tier() != model::NewFilestoreConfig::ZONAL && config.tier() != model::NewFilestoreConfig::REGIONAL &&
      config.legacy_tier() == model::NewFilestoreConfig::LEGACY_TIER_UNSPECIFIED) {
    check.fault(path + ".tier", "is required, as ZONAL or REGIONAL");
  }
  check.required(path + ".fileShares", !config.file_shares().empty());
  for (int i = 0; i < config.file_shares_size(); ++i) {
    const std::string share = element(path + ".fileShares", i);
    check_capacity(share + ".capacityGb", config.file_shares(i).capacity_gb(), check);
    check.resource_name(share + ".fileShare", config.file_shares(i).file_share());
  }
}

void check_bucket(const std::string& path, const model::NewBucketConfig& config, Checker& check) {
  check.resource_name(path + ".bucket", config.bucket());
  if (config.has_autoclass()) check.required(path + ".autoclass.enabled", config.autoclass().has_enabled());
  if (config.has_hierarchical_namespace()) {
    check.required(path + ".hierarchicalNamespace.enabled", config.hierarchical_namespace().has_enabled());
  }
}

void check_lustre(const std::string& path, const model::NewLustreConfig& config, Checker& check) {
  check.resource_name(path + ".lustre", config.lustre());
  check.resource_name(path + ".filesystem", config.filesystem());
  check_capacity(path + ".capacityGb", config.capacity_gb(), check);
}

void check_storage(const std::string& path, const model::StorageResourceConfig& config, Checker& check) {
  check_chosen(path, config, check);
  if (config.has_new_filestore()) check_filestore(path + ".newFilestore", config.new_filestore(), check);
  if (config.has_new_bucket()) check_bucket(path + ".newBucket", config.new_bucket(), check);
  if (config.has_new_lustre()) check_lustre(path + ".newLustre", config.new_lustre(), check);
  if (config.has_existing_filestore()) {
    check.resource_name(path + ".existingFilestore.filestore", config.existing_filestore().filestore());
  }
  if (config.has_existing_bucket())
    check.resource_name(path + ".existingBucket.bucket", config.existing_bucket().bucket());
  if (config.has_existing_lustre())
    check.resource_name(path + ".existingLustre.lustre", config.existing_lustre().lustre());
}

template <typename Config>
void check_instances(const std::string& path, const Config& config, Checker& check) {
  check.optional_resource_name(path + ".zone", config.zone());
  check.machine_type(path + ".machineType", config.machine_type());
}

void check_flex_start(const std::string& path, const model::NewFlexStartInstancesConfig& config, Checker& check) {
  check_instances(path, config, check);
  if (check.required(path + ".maxDuration", config.has_max_duration())) {
    check.duration(path + ".maxDuration", config.max_duration(), kShortestFlexStart, kLongestFlexStart);
  }
}

void check_reserved(const std::string& path, const model::NewReservedInstancesConfig& config, Checker& check) {
  if (config.reservation_block().empty() && config.reservation_sub_block().empty()) {
    check.required(path + ".reservation", !config.reservation().empty());
  }
  check.optional_resource_name(path + ".reservation", config.reservation());
  if (!config.machine_type().empty()) check.machine_type(path + ".machineType", config.machine_type());
}

void check_compute(const std::string& path, const model::ComputeResourceConfig& config, Checker& check) {
  check_chosen(path, config, check);
  if (config.has_new_on_demand_instances()) {
    check_instances(path + ".newOnDemandInstances", config.new_on_demand_instances(), check);
  }
  if (config.has_new_spot_instances()) check_instances(path + ".newSpotInstances", config.new_spot_instances(), check);
  if (config.has_new_flex_start_instances()) {
    check_flex_start(path + ".newFlexStartInstances", config.new_flex_start_instances(), check);
  }
  if (config.has_new_reserved_instances()) {
    check_reserved(path + ".newReservedInstances", config.new_reserved_instances(), check);
  }
}

}  // namespace

void check_resources(const model::Cluster& spec, Checker& check) {
  for (const std::string& id : keys_of(spec.network_resources())) {
    check_network(element("networkResources", id) + ".config", spec.network_resources().at(id).config(), check);
  }
  for (const std::string& id : keys_of(spec.storage_resources())) {
    check.label(element("storageResources", id), id);
    check_storage(element("storageResources", id) + ".config", spec.storage_resources().at(id).config(), check);
  }
  for (const std::string& id : keys_of(spec.compute_resources())) {
    check_compute(element("computeResources", id) + ".config", spec.compute_resources().at(id).config(), check);
  }
  for (const std::string& name : keys_of(spec.local().reservations())) {
    const std::string path = element("local.reservations", name);
    check.resource_name(path, name);
    const model::LocalReservation& reservation = spec.local().reservations().at(name);
    if (reservation.count() == 0 || !reservation.machine_type().empty()) {
      check.machine_type(path + ".machineType", reservation.machine_type());
    }
    check.in_range(path + ".count", reservation.count(), 0, INT64_MAX);
  }
}

}  // namespace hostler
