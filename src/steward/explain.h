#pragma once

#include <string>
#include <vector>

#include "proto/steward.pb.h"
#include "slurm/limit_use.h"
#include "steward/state.h"

// The answers of `hostler why`, as pure functions of what was gathered.
namespace hostler::steward {

struct NodeFacts {
  rpc::Node node;
  rpc::MachineRecord record;
  // Of a start-up script that is still running.
  std::string script_log;
};

struct JobFacts {
  slurm::JobDetail job;
  const resolved::Cluster& cluster;
  std::vector<slurm::LimitUse> limits;
  std::vector<NodeFacts> nodes;
  std::vector<rpc::BudgetStatus> budgets;
};

// The nodes that the job has or could get, and that are not simply in service or last failed to come up. Failed ones
// come first.
std::vector<const rpc::Node*> nodes_that_matter(const slurm::JobDetail& job, const rpc::ClusterStatus& status,
                                                const resolved::Cluster& cluster, const Records& records);

rpc::Explanation explain_node(const NodeFacts& facts, const std::string& cluster);
rpc::Explanation explain_job(const JobFacts& facts);

}  // namespace hostler::steward
