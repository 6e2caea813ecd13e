#pragma once

#include <map>
#include <string>

#include "base/text.h"
#include "proto/resolved.pb.h"

// What a cluster takes from a project: quotas and money. Pure.
namespace hostler::gce {

struct Amount {
  // For what runs from the start and has no other way to get its machines; and with every node up.
  int64_t least = 0;
  int64_t most = 0;
};

// By region, or "" for the whole project; then by Compute Engine's metric, such as N2_CPUS. Spot and Flex-start
// machines are under PREEMPTIBLE_ and their usual metric.
using Demand = std::map<std::string, std::map<std::string, Amount>>;
Demand demand_of(const resolved::Cluster& cluster);

// A line for each thing that is billed.
Strings billed_items(const resolved::Cluster& cluster);

}  // namespace hostler::gce
