#pragma once

#include <string>
#include <vector>

#include "proto/agent.pb.h"
#include "spec/machines.h"

namespace hostler::steward {

// What a real machine exports and mounts, for all of its roles. `slots` are the cluster's, and `server` is the
// controller's address or name.
rpc::StorageOrders storage_orders(const resolved::Cluster& cluster, const std::vector<MachineSlot>& slots,
                                  const MachineSlot& slot, const std::string& server);

}  // namespace hostler::steward
