#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "base/workers.h"
#include "steward/orders.h"

namespace hostler::steward {

// Has the controller stop slurmctld, slurmdbd and MariaDB, in that order, so that their files agree and lie still.
// Running jobs go on. It is not stored, so a steward that dies meanwhile leaves no cluster without Slurm.
class Recess {
 public:
  explicit Recess(Doorbell& loop) : loop_(loop) {}

  // Before the loop runs: no daemon starts until the first during() has ended.
  void begin_at_once();
  // From any other thread, one at a time. Throws if the daemons have not stopped within the limit.
  void during(Duration limit, const std::function<void()>& work);

  // For the loop. The report is the controller's on its present orders, or null.
  void advance(const rpc::AgentReport* controller);
  Pause pause() const { return pause_; }

 private:
  Doorbell& loop_;
  Pause pause_ = Pause::kNone;
  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool wanted_ = false;
  bool reached_ = false;
};

}  // namespace hostler::steward
