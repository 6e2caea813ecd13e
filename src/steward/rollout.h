#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "slurm/nodes.h"
#include "steward/job_watch.h"
#include "steward/orders.h"
#include "steward/state.h"

namespace hostler::steward {

// Moves the machines from the cluster that they run to the one that is wanted. Only the loop's thread may call it.
class Rollout {
 public:
  // Every Slurm release takes a new list of nodes in this order.
  enum class Phase { kStoppingController, kRestartingNodes, kSteady };

  // What the loop saw of the present orders.
  struct View {
    // Null until the controller's agent has reported on them.
    const rpc::AgentReport* controller;
    // Null while Slurm does not answer.
    const slurm::NodeStates* slurm;
    // Every node that runs slurmd has reported on them.
    bool nodes_reported;
  };

  Rollout(State& state, const rpc::Secrets& secrets, JobWatch& jobs) : state_(state), secrets_(secrets), jobs_(jobs) {}

  // Reads the wanted cluster. One that failed before is tried again.
  void take_up_wanted();
  // Returns whether the orders have changed.
  bool advance(const View& seen);

  // Null until there is a cluster.
  const std::shared_ptr<const OrderBook>& book() const { return book_; }
  Phase phase() const { return phase_; }
  bool no_drain() const { return waits_until() != 0 ? book_->cluster().no_drain() : wanted_ && wanted_->no_drain(); }
  // The start of the maintenance window that the wanted cluster waits for; 0 if it waits for none.
  int64_t waits_until() const;
  // The last time at which the cluster awaited its storage. 0 if never.
  int64_t storage_wait_time() const;
  // Why the wanted cluster was given up. Empty if it was not.
  const std::string& problem() const { return problem_; }

 private:
  void activate(resolved::Cluster cluster, const std::string& why);
  void judge_wanted();
  bool take_up_programs(const resolved::Cloud& wanted);
  bool advance_phase(const View& seen);
  bool roll_back(const View& seen);
  bool approach(const resolved::Cluster& wanted, const View& seen);
  void drain_what_leaves(const resolved::Cluster& wanted, const slurm::NodeStates& nodes) const;

  State& state_;
  const rpc::Secrets& secrets_;
  JobWatch& jobs_;
  std::optional<resolved::Cluster> wanted_;
  std::shared_ptr<const OrderBook> book_;
  // The cluster before the last switch, until Slurm has answered on the new one.
  std::optional<resolved::Cluster> fallback_;
  Phase phase_ = Phase::kSteady;
  Clock::time_point phase_start_;
  std::string problem_;
  // The wanted cluster is a new generation that takes machines out of service.
  bool disruptive_ = false;
  int64_t storage_wait_end_ = 0;
};

}  // namespace hostler::steward
