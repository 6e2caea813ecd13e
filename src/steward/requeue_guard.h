#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "slurm/queue.h"
#include "steward/state.h"

// If a requeued job's last node goes down before the job has ended there, an older Slurm does not reset the job. Its
// next run overwrites the record of its last, and in 22.05 it gets none of its GPUs, or never starts if it is
// exclusive. Slurm does reset an ended job that is requeued, so such a job is cancelled first and requeued afterwards.
// A hold would not do, since it takes the run out of sacct's lists and of sreport.
namespace hostler::steward {

// The jobs that setting these nodes down may leave so. A heterogeneous job is given as its first part.
std::vector<const slurm::QueuedJob*> jobs_at_risk(const slurm::Queue& queue, const std::set<std::string>& nodes,
                                                  int64_t now);

// Sees to it that no crash leaves such a job cancelled.
class RequeueGuard {
 public:
  explicit RequeueGuard(State& state);

  // Call it before the jobs are cancelled.
  void watch(const std::vector<const slurm::QueuedJob*>& jobs);
  bool watches_any() const { return !watched_.empty(); }
  // The watched jobs that are still cancelled, or are so again since slurmctld has lost their requeue.
  Strings left_cancelled(const slurm::Queue& queue, int64_t now);

 private:
  void store();

  State& state_;
  // By "JOB RESTARTS", which tells this cancellation from a later one by the job's user. Since when all has been well,
  // or 0 if that is yet to be seen.
  std::map<std::string, int64_t> watched_;
};

}  // namespace hostler::steward
