#pragma once

#include "base/files.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// Writes the ordered accounts, each with a group of its own, and the ordered groups into passwd, group and
// shadow. Those that earlier orders had are removed, and all others stay as they are.
void apply_accounts(const rpc::Orders& orders, const fs::path& etc);

// Makes the homes that are missing, from /etc/skel. One that exists is its user's, and is not touched.
void make_homes(const rpc::Orders& orders);

}  // namespace hostler::agent
