#pragma once

#include "proto/steward.pb.h"
#include "slurm/jobs.h"

// What places and host maintenance add to the answers of `hostler why`. Pure.
namespace hostler::steward {

void add_node_place(const rpc::Node& node, const std::string& cluster, rpc::Explanation& answer);
void add_job_maintenance(const slurm::JobDetail& job, const rpc::ClusterStatus& status,
                         const resolved::Cluster& cluster, int64_t now, rpc::Explanation& answer);

}  // namespace hostler::steward
