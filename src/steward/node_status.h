#pragma once

#include "proto/steward.pb.h"
#include "steward/node_plan.h"

namespace hostler::steward {

inline constexpr const char* kDraining = "draining until its jobs end";

// A machine as users see it. The address is left to the caller.
rpc::Node describe_node(const NodeView& node);

}  // namespace hostler::steward
