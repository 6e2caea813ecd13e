#pragma once

#include <string>

#include "steward/agent_hub.h"
#include "steward/state.h"
#include "steward/status_board.h"

namespace hostler::steward {

// Gathers what Slurm, the provider and the agents know of a job or a node, and explains it.
rpc::Explanation why(const std::string& subject, const StatusBoard::Posting& posting, AgentHub& hub, State& state);

}  // namespace hostler::steward
