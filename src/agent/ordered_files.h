#pragma once

#include "proto/agent.pb.h"

namespace hostler::agent {

// Makes the ordered folders and files. A file that is already right is not written.
void apply_files(const rpc::Orders& orders);

}  // namespace hostler::agent
