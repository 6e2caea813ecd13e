#pragma once

#include <set>
#include <string>

#include "steward/health/refused_launches.h"
#include "steward/node_keeper.h"

namespace hostler::steward {

// After a crash, slurmctld goes back to its last save, and takes the jobs that have ended since for running. It misses
// them only when their node next registers, which may be half an hour later. So the busy nodes are made to register.
// Even a slurmctld that is told to end drops the launches that it has not sent, so that concerns the newest jobs too.
class RollCall {
 public:
  RollCall(State& state, NodeKeeper& keeper);

  // Call it only while Slurm answers.
  void advance(const rpc::AgentReport& controller, const slurm::NodeStates& nodes);
  void note_absence();

 private:
  void call_busy_nodes(const slurm::NodeStates& nodes);
  void call_hosts_of_new_jobs();
  void call(const std::set<std::string>& nodes, std::string_view purpose);

  State& state_;
  NodeKeeper& keeper_;
  RefusedLaunches refused_;
  // The last crash that has been dealt with, and the one that waits.
  std::set<std::string> answered_;
  std::string crash_;
  int64_t due_ = 0;
  // The last call or mending, after which Slurm may requeue jobs.
  int64_t last_deed_ = 0;
  // The steward before this one may have just restarted it.
  int64_t last_answer_ = unix_seconds() - 60;
  // The last answer before an absence that has not been looked into, or 0.
  int64_t away_since_ = last_answer_;
  std::optional<int64_t> back_since_;
};

}  // namespace hostler::steward
