#pragma once

#include <set>
#include <string>

#include "steward/node_keeper.h"

namespace hostler::steward {

// After a crash, slurmctld goes back to its last save, and takes the jobs that have ended since for running. It misses
// them only when their node next registers, which may be half an hour later. So the busy nodes are made to register.
class RollCall {
 public:
  RollCall(State& state, NodeKeeper& keeper);

  // Call it only while Slurm answers.
  void advance(const rpc::AgentReport& controller, const slurm::NodeStates& nodes);

 private:
  void call(const slurm::NodeStates& nodes);

  State& state_;
  NodeKeeper& keeper_;
  // The last crash that has been dealt with, and the one that waits.
  std::set<std::string> answered_;
  std::string crash_;
  int64_t due_ = 0;
};

}  // namespace hostler::steward
