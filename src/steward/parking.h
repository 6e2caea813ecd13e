#pragma once

#include <optional>
#include <string>

#include "steward/node_keeper.h"

namespace hostler::steward {

// Takes a cluster that is to stop down to its controller: first the jobs end, then slurmctld, then the other machines.
// Only the loop's thread may call it, but for ask().
class Parking {
 public:
  struct View {
    const OrderBook& book;
    bool slurm_answers;
    // On its present orders.
    bool controller_reported;
    // All that the provider has.
    Strings machines;
  };

  Parking(State& state, NodeKeeper& keeper);

  void ask(bool to_park);
  // Returns whether the cluster is parked, or on its way there. The loop's other work waits then.
  bool take_up();
  bool stops_slurm() const { return stage_ == kSlurmStopped; }
  // Returns what it still waits for; nothing once the cluster is parked.
  std::string advance(const View& seen);

 private:
  static constexpr const char* kEndingJobs = "ending jobs";
  static constexpr const char* kSlurmStopped = "Slurm stopped";

  bool asked();
  void enter(const std::string& stage);
  // These return how many are left.
  int64_t end_jobs(const resolved::Cluster& cluster);
  int64_t delete_machines(const View& seen);

  State& state_;
  NodeKeeper& keeper_;
  // Empty while the cluster runs.
  std::string stage_;
  Clock::time_point stage_start_ = Clock::now();
};

}  // namespace hostler::steward
