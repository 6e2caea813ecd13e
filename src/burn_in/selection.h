#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/burn_in.pb.h"
#include "proto/steward.pb.h"
#include "slurm/nodes.h"

// Which nodes a check covers, and which of them can be tested now.
namespace hostler::burn_in {

struct Candidate {
  std::string name;
  // Nodes of one kind should be equally fast.
  std::string kind;
  int gpus = 0;
};

struct Share {
  // Empty for the nodes that are in none.
  std::string partition;
  std::vector<Candidate> nodes;
};

// Each node once, in the first partition that has it, the default one first. Empty arguments mean all. `hostlists` may
// leave out the cluster's name. Throws kInvalid for a name that the cluster lacks.
std::vector<Share> choose_nodes(const resolved::Cluster& cluster, const std::string& partition,
                                const Strings& hostlists);

// What the health checks or the steward hold against the node. Empty if nothing.
std::string health_finding(const rpc::Node& node);
// The verdict on a node whose interconnect is not to be tested. `slurm` is null if Slurm does not know it.
std::optional<api::CheckedNode> set_aside(const rpc::Node& node, const slurm::NodeState* slurm, bool may_start);

}  // namespace hostler::burn_in
