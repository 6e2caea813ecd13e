#pragma once

#include <map>
#include <string>

#include "proto/agent.pb.h"
#include "proto/steward.pb.h"
#include "steward/state.h"

// The cluster's users, as a machine's orders.
namespace hostler::steward {

// By name. A user and a group of the same name share a number, and no number ever passes to another name.
using LoginIds = std::map<std::string, int>;

// Both throw kInvalid if a uid that the file states cannot be had.
void check_stated_uids(State& state, const resolved::Cluster& cluster);
LoginIds allocate_login_ids(State& state, const resolved::Cluster& cluster);

// Accounts, groups, sudo and SSH keys. A controller that has no other role knows every user, and lets only the
// owner in.
rpc::Orders login_orders(const resolved::Cluster& cluster, const LoginIds& ids, const rpc::Secrets& secrets,
                         bool controller);

}  // namespace hostler::steward
