#pragma once

#include "proto/holder.pb.h"
#include "providers/provider.h"

namespace hostler::director {

// Looks up the drill's target. Throws if the drill cannot be done to it. Pure.
rpc::DrillOrder order_for(const rpc::Drill& drill, const resolved::Cluster& cluster);

// It goes to the holder, so that the steward has to find the fault as it would a real one.
rpc::DrillReply run_drill(const rpc::DrillOrder& order, const resolved::Cluster& cluster, const ProviderSite& site);

}  // namespace hostler::director
