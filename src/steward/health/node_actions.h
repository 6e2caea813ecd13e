#pragma once

#include "providers/fleet.h"
#include "steward/loop.h"

// What people ask of single nodes. Any thread but the loop's may call these.
namespace hostler::steward {

// Nothing is done unless every node can take the action.
rpc::NodeActionReply act_on_nodes(const rpc::NodeAction& action, const StatusBoard::Posting& posting, Loop& loop,
                                  Fleet& fleet);

rpc::FaultHistory fault_history(const rpc::FaultsRequest& request, const StatusBoard::Posting& posting, State& state);

}  // namespace hostler::steward
