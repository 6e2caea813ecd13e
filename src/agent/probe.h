#pragma once

#include "proto/agent.pb.h"

namespace hostler::agent {

// Whether the daemon answers in all the ways that its orders name.
bool answers(const rpc::Daemon& daemon);

}  // namespace hostler::agent
