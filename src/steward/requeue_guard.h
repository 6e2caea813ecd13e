#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "slurm/queue.h"
#include "steward/state.h"

// The jobs that the loss of a node ends, and that Slurm alone would not run again as they are.
namespace hostler::steward {

// If a requeued job's last node goes down before the job has ended there, an older Slurm does not reset the job. Its
// next run overwrites the record of its last, and in 22.05 it gets none of its GPUs, or never starts if it is
// exclusive. Slurm does reset an ended job that is requeued, so such a job is cancelled first and requeued afterwards.
// A hold would not do, since it takes the run out of sacct's lists and of sreport.
// These are the jobs that setting the nodes down may leave so. A heterogeneous job is given as its first part.
std::vector<const slurm::QueuedJob*> jobs_at_risk(const slurm::Queue& queue, const std::set<std::string>& nodes,
                                                  int64_t now);

// srun gives up when one of its nodes falls silent, which can fail the job before the node is set down. Such a job is
// COMPLETING until then, so it is too early to tell. These are the first parts of the jobs `hit` that may turn out so.
std::vector<const slurm::QueuedJob*> jobs_that_may_fail(const slurm::Queue& queue,
                                                        const std::vector<const slurm::QueuedJob*>& hit, int64_t now);

// Sees to it, through any crash, that a watched run which ends in a certain way is not its job's last.
class RequeueGuard {
 public:
  enum class Ending : uint8_t { kCancelled, kFailedAcrossNodes };

  RequeueGuard(State& state, Ending ending);

  // Call it before the jobs are cancelled, or their nodes set down.
  void watch(const std::vector<const slurm::QueuedJob*>& jobs);
  bool watches_any() const { return !watched_.empty(); }
  // The watched jobs that have ended so, or have again since slurmctld has lost their requeue.
  Strings left_ended(const slurm::Queue& queue, int64_t now);

 private:
  const char* series() const;
  void store();

  State& state_;
  Ending ending_;
  // By "JOB RESTARTS", which tells this run from a later one. Since when all has been well, or 0 if that is yet to be
  // seen.
  std::map<std::string, int64_t> watched_;
};

}  // namespace hostler::steward
