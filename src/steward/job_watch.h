#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "slurm/installation.h"
#include "slurm/nodes.h"
#include "slurm/queue.h"
#include "spec/machines.h"
#include "steward/requeue_guard.h"
#include "steward/state.h"

// What jobs have to do with machines that come and go.
namespace hostler::steward {

// The jobs that the loss of these nodes ends or has just ended, and that may run again.
std::vector<const slurm::QueuedJob*> jobs_hit(const slurm::Queue& queue, const std::set<std::string>& nodes,
                                              int64_t now);

// The expired Flex-start nodes that waiting jobs need, beyond the nodes of their sets that are idle or on their way.
std::set<std::string> nodes_in_demand(const resolved::Cluster& cluster, const std::vector<MachineSlot>& slots,
                                      const Records& records, const slurm::NodeStates& slurm,
                                      const slurm::Queue& queue);

// Follows the jobs that lost a machine or did not get one, until they may run again.
class JobWatch {
 public:
  explicit JobWatch(State& state);

  void adapt_to(const slurm::Installation& slurm) { needs_guard_ = !slurm.resets_every_requeued_job; }

  // It is read once between two calls of advance(), and only if it is wanted. Empty if Slurm does not answer.
  const slurm::Queue& queue();
  // Of the job that has the node; 0 for none.
  int64_t time_limit_on(const std::string& node);

  // Those that run there, or that have just failed there.
  Strings jobs_on(const std::string& node);

  void follow(const std::string& job);
  // Spares their jobs Slurm's rest, and requeues those that fail for their loss. Call it before the nodes are set down.
  void follow_jobs_on(const std::set<std::string>& nodes);
  // Throws if Slurm does not take it.
  void set_down(const Strings& nodes, const std::string& reason);
  void note_in_service(const std::string& node);
  // Requeues the batch jobs of nodes that stay up.
  void evict(const std::set<std::string>& nodes);
  bool follows(const std::string& job) const { return followed_.contains(job); }
  bool follows_any() const { return !followed_.empty() || cancelled_.watches_any() || failed_.watches_any(); }
  // Asking a slurmctld that is away would hold the loop up for ten seconds.
  void advance(bool slurm_answers);

 private:
  struct Followed {
    int64_t since = 0;
    // When it was first seen waiting again.
    int64_t pending_since = 0;
    // Of the request to end its rest.
    int refusals = 0;
  };

  void note_kill(const slurm::QueuedJob& job, const std::set<std::string>& nodes);
  void store_followed();
  void requeue_what_has_ended(RequeueGuard& guard);

  State& state_;
  RequeueGuard cancelled_;
  RequeueGuard failed_;
  bool needs_guard_ = true;
  // By job and lost node: until when Slurm's order to kill the job's last run may still reach the node's next machine.
  std::map<std::string, std::map<std::string, int64_t>> kills_under_way_;
  std::map<std::string, Followed> followed_;
  std::optional<slurm::Queue> queue_;
  std::optional<std::map<std::string, int64_t>> time_limits_;
  std::optional<std::map<std::string, Strings>> jobs_by_node_;
  int64_t last_look_ = 0;
};

}  // namespace hostler::steward
