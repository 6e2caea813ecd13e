#pragma once

#include <string>

#include "proto/steward.pb.h"

namespace hostler::steward {

// Where agents dial in, and where the steward listens for them.
std::string agent_hub_address();
std::string agent_hub_listening_address();
// The content of a machine's credentials file, with a new key.
std::string issue_credentials(const rpc::Secrets& secrets, const std::string& identity);

}  // namespace hostler::steward
