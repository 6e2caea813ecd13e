#pragma once

#include <string>

#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {

// A compute resource, whichever way its machines are bought.
struct Compute {
  resolved::ProvisioningModel provisioning_model = resolved::PROVISIONING_MODEL_UNSPECIFIED;
  // Empty where the spec does not say.
  std::string zone;
  std::string machine_type;
  std::string reservation;
  // The key of local.reservations that gave the machine type, if one did.
  std::string described_by;
  // Nothing describes the reservation, so the machine type is the default.
  bool type_assumed = false;
};

Compute compute_of(const model::Cluster& spec, const model::ComputeResource& resource);

// Whether any of its machines is of the type host.
bool uses_host_type(const model::Cluster& spec);

}  // namespace hostler
