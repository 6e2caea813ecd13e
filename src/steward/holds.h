#pragma once

#include "base/text.h"
#include "proto/steward.pb.h"

// What an update must keep of the cluster that Slurm now runs, so that no job is cut short. Pure.
namespace hostler::steward {

// Compute nodes that the wanted cluster removes, or gives other hardware.
Strings leaving_nodes(const resolved::Cluster& active, const resolved::Cluster& wanted);
Strings leaving_partitions(const resolved::Cluster& active, const resolved::Cluster& wanted);

// The wanted cluster, and of what leaves, all that jobs still run on.
resolved::Cluster with_holds(const resolved::Cluster& active, resolved::Cluster wanted, const rpc::JobList& jobs);

}  // namespace hostler::steward
