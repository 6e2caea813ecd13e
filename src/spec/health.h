#pragma once

#include <string>

#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

// Which checks a cluster's machines run.
namespace hostler {

// Gives each group its checks, in a cluster that has all else.
void resolve_health(const model::Cluster& spec, resolved::Cluster& cluster);

// Whether jobs on this node set wait for a check, and whether any of the cluster's do.
bool checks_before_jobs(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set);
bool checks_before_jobs(const resolved::Cluster& cluster);

// "standard, script scratch; every 1m; repair: restart, reboot, replace". Empty for none.
std::string describe_health(const resolved::MachineGroup& group);

}  // namespace hostler
