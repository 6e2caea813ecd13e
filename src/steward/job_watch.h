#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "slurm/nodes.h"
#include "slurm/queue.h"
#include "spec/machines.h"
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

// Follows the jobs that lost a machine or did not get one, until they may run again. It throws nothing.
class JobWatch {
 public:
  explicit JobWatch(State& state);

  // It is read once between two calls of advance(), and only if it is wanted. Empty if Slurm does not answer.
  const slurm::Queue& queue();
  // Of the job that has the node; 0 for none.
  int64_t time_limit_on(const std::string& node);

  // Those that run there, or that have just failed there.
  Strings jobs_on(const std::string& node);

  void follow(const std::string& job);
  // Call it before the nodes are set down.
  void follow_jobs_on(const std::set<std::string>& nodes);
  // Requeues the batch jobs of nodes that stay up.
  void evict(const std::set<std::string>& nodes);
  bool follows_any() const { return !followed_.empty(); }
  void advance();

 private:
  struct Followed {
    int64_t since = 0;
    // When it was first seen waiting again.
    int64_t pending_since = 0;
    bool reread = false;
  };

  State& state_;
  std::map<std::string, Followed> followed_;
  std::optional<slurm::Queue> queue_;
  std::optional<std::map<std::string, int64_t>> time_limits_;
  std::optional<std::map<std::string, Strings>> jobs_by_node_;
  int64_t last_look_ = 0;
};

}  // namespace hostler::steward
