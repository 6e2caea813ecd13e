#pragma once

#include <string>

#include "proto/steward.pb.h"
#include "spec/machines.h"

namespace hostler::steward {

// A machine's checks, their scripts, and what a repair wants of it. Call it once the daemons have been added.
void add_health(const resolved::Cluster& cluster, const MachineSlot& slot, const rpc::MachineRecord& record,
                rpc::Orders& orders);
// Differs whenever the record makes those differ. Empty for a machine that was never mended.
std::string health_version(const MachineSlot& slot, const rpc::MachineRecord& record);

// Of its node set, if it computes.
const resolved::Health& health_of(const MachineSlot& slot);

}  // namespace hostler::steward
