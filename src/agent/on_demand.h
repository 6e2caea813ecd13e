#pragma once

#include "base/files.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// Listens on the daemon's port for as long as the agent lives, and runs its command for each connection.
void serve_on_demand(const rpc::Daemon& daemon, const fs::path& log);

}  // namespace hostler::agent
