#pragma once

#include <vector>

#include "proto/api.pb.h"

namespace hostler::gce {

// The clusters that have anything in a project, from the marks alone, sorted by name. The `resolved` of each has just
// what deleting it needs.
std::vector<api::Cluster> marked_clusters(const std::string& project);

}  // namespace hostler::gce
