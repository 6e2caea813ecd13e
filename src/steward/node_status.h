#pragma once

#include "proto/steward.pb.h"
#include "steward/node_plan.h"

namespace hostler::steward {

// A machine as users see it. The address is left to the caller.
rpc::Node describe_node(const NodeView& node);

}  // namespace hostler::steward
