#include <fmt/core.h>

#include "spec/checker.h"
#include "spec/google_checker.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler {
namespace {

constexpr std::string_view kNetwork = "projects/PROJECT/global/networks/NAME";
constexpr std::string_view kInstance = "projects/PROJECT/locations/LOCATION/instances/NAME";

void check_network(const GooglePart& part, const model::NetworkResourceConfig& config) {
  const GooglePart made = part.within("newNetwork");
  made.name("network", config.new_network().network(), {kNetwork});
  made.description(config.new_network().description());
  const GooglePart existing = part.within("existingNetwork");
  existing.name("network", config.existing_network().network(), {kNetwork});
  existing.name("subnetwork", config.existing_network().subnetwork(),
                {"projects/PROJECT/regions/REGION/subnetworks/NAME"});
}

void check_filestore(const GooglePart& part, const model::NewFilestoreConfig& config) {
  constexpr int64_t kLeast = 1024;
  constexpr int64_t kMost = 102'400;
  constexpr int64_t kStep = 256;
  part.name("filestore", config.filestore(), {kInstance});
  part.description(config.description());
  if (config.file_shares_size() > 1) {
    part.fault("fileShares", fmt::format("must have one file share, not {}", config.file_shares_size()));
  }
  for (int i = 0; i < config.file_shares_size(); ++i) {
    const int64_t size = config.file_shares(i).capacity_gb();
    if (size == 0 || (size >= kLeast && size <= kMost && size % kStep == 0)) continue;
    part.fault(element("fileShares", i) + ".capacityGb",
               fmt::format("must hold from {} to {} GiB, in steps of {}, not {}", kLeast, kMost, kStep, size));
  }
}

void check_lustre(const GooglePart& part, const model::NewLustreConfig& config) {
  constexpr int64_t kLeast = 18'000;
  constexpr int64_t kMost = 7'632'000;
  constexpr size_t kLongestName = 8;
  part.name("lustre", config.lustre(), {kInstance});
  part.description(config.description());
  if (const int64_t size = config.capacity_gb(); size != 0 && (size < kLeast || size > kMost)) {
    part.fault("capacityGb", fmt::format("must hold from {} to {} GiB, not {}", kLeast, kMost, size));
  }
  if (const std::string& name = config.filesystem();
      !name.empty() && (name.size() > kLongestName || !is_word(name, ""))) {
    part.fault("filesystem", fmt::format("must name its file system with at most {} letters and digits, not {}",
                                         kLongestName, quote(name)));
  }
}

void check_bucket_name(const GooglePart& part, const std::string& name) {
  if (name.find_first_of("/:") == std::string::npos) return;
  part.fault("bucket", fmt::format("must give the bucket's bare name, without gs:// or a path, not {}", quote(name)));
}

void check_storage(const GooglePart& part, const model::StorageResourceConfig& config) {
  check_filestore(part.within("newFilestore"), config.new_filestore());
  check_lustre(part.within("newLustre"), config.new_lustre());
  check_bucket_name(part.within("newBucket"), config.new_bucket().bucket());
  check_bucket_name(part.within("existingBucket"), config.existing_bucket().bucket());
  part.within("existingFilestore").name("filestore", config.existing_filestore().filestore(), {kInstance});
  part.within("existingLustre").name("lustre", config.existing_lustre().lustre(), {kInstance});
}

void check_offered(const GooglePart& part, const std::string& machine_type) {
  const std::string type = bare_machine_type(machine_type);
  if (!type.starts_with("a3-highgpu-") || type == "a3-highgpu-8g") return;
  part.fault("machineType", fmt::format("must use a3-highgpu-8g, the one A3 High type on offer, not {}", quote(type)));
}

template <typename Config>
void check_bought(const GooglePart& part, const Config& config) {
  part.required_zone(config.zone());
  check_offered(part, config.machine_type());
}

void check_reserved(const GooglePart& part, const model::NewReservedInstancesConfig& config) {
  const std::string reservation = "projects/PROJECT/zones/ZONE/reservations/NAME";
  const std::string block = reservation + "/reservationBlocks/BLOCK";
  part.name("reservation", config.reservation(), {reservation});
  part.name("reservationBlock", config.reservation_block(), {block});
  part.name("reservationSubBlock", config.reservation_sub_block(), {block + "/reservationSubBlocks/SUBBLOCK"});
  check_offered(part, config.machine_type());
}

void check_compute(const GooglePart& part, const model::ComputeResourceConfig& config) {
  if (config.has_new_on_demand_instances()) {
    check_bought(part.within("newOnDemandInstances"), config.new_on_demand_instances());
  }
  if (config.has_new_spot_instances()) check_bought(part.within("newSpotInstances"), config.new_spot_instances());
  if (config.has_new_flex_start_instances()) {
    check_bought(part.within("newFlexStartInstances"), config.new_flex_start_instances());
  }
  check_reserved(part.within("newReservedInstances"), config.new_reserved_instances());
}

}  // namespace

void check_google_resources(const model::Cluster& spec, std::string_view location, Faults& faults) {
  const auto part_of = [&](std::string_view map, std::string_view noun, const std::string& id) {
    return GooglePart(faults, location, element(map, id), fmt::format("{} {}", noun, quote(id)));
  };
  if (const size_t networks = spec.network_resources().size(); networks > 1) {
    faults.push_back({"networkResources", fmt::format("a cluster has one network, not {}", networks)});
  }
  for (const std::string& id : keys_of(spec.network_resources())) {
    const GooglePart part = part_of("networkResources", "network", id);
    part.id("", id);
    check_network(part.within("config"), spec.network_resources().at(id).config());
  }
  for (const std::string& id : keys_of(spec.storage_resources())) {
    check_storage(part_of("storageResources", "storage", id).within("config"),
                  spec.storage_resources().at(id).config());
  }
  for (const std::string& id : keys_of(spec.compute_resources())) {
    const GooglePart part = part_of("computeResources", "compute resource", id);
    part.id("", id);
    check_compute(part.within("config"), spec.compute_resources().at(id).config());
  }
}

}  // namespace hostler
