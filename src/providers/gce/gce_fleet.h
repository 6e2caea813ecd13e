#pragma once

#include <memory>

#include "base/files.h"
#include "providers/fleet.h"

namespace hostler::gce {

// The steward's: it acts with the controller's service account. `folder`, which is root's alone and outlives the
// controller, keeps the key with which it reaches new machines.
std::unique_ptr<Fleet> make_gce_fleet(const fs::path& folder);

}  // namespace hostler::gce
