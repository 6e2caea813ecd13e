#pragma once

#include <optional>
#include <string>

#include "steward/explain.h"
#include "steward/host_plan.h"

// A host as users see it.
namespace hostler::steward {

rpc::Node describe_host(const HostView& host, const resolved::Cluster& cluster);

// What only a host can have to tell. False, with the answer untouched, if that is nothing.
bool explain_host(const NodeFacts& facts, const std::string& cluster, rpc::Explanation& answer);

}  // namespace hostler::steward
