#pragma once

#include <string>
#include <vector>

#include "proto/steward.pb.h"

// What checks and faults add to the answers of `hostler why`. The newest faults come first.
namespace hostler::steward {

void add_node_health(const rpc::Node& node, const rpc::MachineRecord& record, const std::string& cluster,
                     const std::vector<rpc::Fault>& faults, rpc::Explanation& answer);
void add_job_faults(const std::vector<rpc::Fault>& faults, rpc::Explanation& answer);

}  // namespace hostler::steward
