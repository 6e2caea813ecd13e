#pragma once

#include <vector>

#include "proto/api.pb.h"

// What a deploy does to a cluster's resources in the cloud, other than its nodes. Pure.
namespace hostler::gce {

// `before` is empty for a new cluster. Throws kInvalid for a change that Google cannot make in place.
std::vector<api::Change> cloud_changes(const resolved::Cluster& before, const resolved::Cluster& after);

}  // namespace hostler::gce
