#pragma once

#include "proto/api.pb.h"
#include "proto/topology.pb.h"

namespace hostler::director {

// The compute nodes by block and sub-block, each in the order of its first node.
api::Topology topology_of(const api::NodeList& list, const resolved::Cluster& cluster);

}  // namespace hostler::director
