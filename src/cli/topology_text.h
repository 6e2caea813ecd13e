#pragma once

#include <string>

#include "proto/topology.pb.h"

namespace hostler::cli {

// A tree with a line for each node.
std::string topology_text(const api::Topology& topology, const std::string& cluster);

}  // namespace hostler::cli
