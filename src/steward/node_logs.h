#pragma once

#include "providers/provider.h"
#include "steward/agent_hub.h"
#include "steward/status_board.h"

namespace hostler::steward {

// From the node's agent; or else the machine's console; or else what was kept of its last failure.
rpc::LogList read_node_logs(const rpc::LogsRequest& request, const StatusBoard::Posting& posting, AgentHub& hub,
                            Fleet& fleet);

}  // namespace hostler::steward
