#include "spec/compute.h"

#include "spec/defaults.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/offers.h"

namespace hostler {
namespace {

// A block's name starts with its reservation's.
std::string reservation_of(const model::NewReservedInstancesConfig& config) {
  if (!config.reservation().empty()) return config.reservation();
  const std::string& part =
      config.reservation_block().empty() ? config.reservation_sub_block() : config.reservation_block();
  return part.substr(0, part.find("/reservationBlocks/"));
}

Compute reserved_compute(const model::Local& local, const model::NewReservedInstancesConfig& config) {
  const std::string name = reservation_of(config);
  Compute compute{resolved::RESERVATION_BOUND, std::string(zone_in(name)), config.machine_type(), name};
  compute.described_by = local_reservation_key(local, name);
  if (!compute.described_by.empty() && !local.reservations().at(compute.described_by).machine_type().empty()) {
    compute.machine_type = local.reservations().at(compute.described_by).machine_type();
  } else if (compute.machine_type.empty()) {
    compute.machine_type = kDefaultReservedType;
    compute.type_assumed = true;
  }
  return compute;
}

template <typename Config>
Compute bought_compute(resolved::ProvisioningModel provisioning_model, const Config& config) {
  return {provisioning_model, config.zone(), config.machine_type()};
}

}  // namespace

Compute compute_of(const model::Cluster& spec, const model::ComputeResource& resource) {
  const model::ComputeResourceConfig& config = resource.config();
  switch (config.config_case()) {
    case model::ComputeResourceConfig::kNewOnDemandInstances:
      return bought_compute(resolved::ON_DEMAND, config.new_on_demand_instances());
    case model::ComputeResourceConfig::kNewSpotInstances:
      return bought_compute(resolved::SPOT, config.new_spot_instances());
    case model::ComputeResourceConfig::kNewFlexStartInstances:
      return bought_compute(resolved::FLEX_START, config.new_flex_start_instances());
    case model::ComputeResourceConfig::kNewReservedInstances:
      return reserved_compute(spec.local(), config.new_reserved_instances());
    case model::ComputeResourceConfig::CONFIG_NOT_SET:
      break;
  }
  return {};
}

bool uses_host_type(const model::Cluster& spec) {
  std::vector<std::string> types{spec.controller().machine_type(),
                                 spec.orchestrator().slurm().login_nodes().machine_type()};
  for (const auto& [id, resource] : spec.compute_resources()) types.push_back(compute_of(spec, resource).machine_type);
  return std::ranges::count(types, kHostType, bare_machine_type) > 0;
}

}  // namespace hostler
