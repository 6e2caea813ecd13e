#include "steward/job_watch.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/log.h"
#include "base/time.h"
#include "slurm/controller.h"

namespace hostler::steward {
namespace {

constexpr const char* kSeries = "requeued jobs";
// A job that has not come back to the queue by then never will.
constexpr int kLongestFollow = 900;

// More nodes would help it. "None" is left out: that job may be about to start.
bool waits_for_nodes(const slurm::QueuedJob& job) {
  return job.state == "PENDING" &&
         std::ranges::any_of(std::array{"Resources", "Priority", "ReqNodeNotAvail", "Nodes required", "NodeDown"},
                             [&](const char* reason) { return job.reason.starts_with(reason); });
}

// srun gives up when one of its nodes falls silent, which can end the job before anyone has missed the node.
bool has_just_failed(const slurm::QueuedJob& job, int64_t now) {
  constexpr int kJustNow = 30;
  return job.state == "FAILED" && job.nodes.size() > 1 && job.end_time >= now - kJustNow;
}

void try_command(const std::function<void()>& command) {
  try {
    command();
  } catch (const Error& error) {
    log("{}", error.what());
  }
}

}  // namespace

std::vector<const slurm::QueuedJob*> jobs_hit(const slurm::Queue& queue, const std::set<std::string>& nodes,
                                              int64_t now) {
  std::vector<const slurm::QueuedJob*> hit;
  for (const slurm::QueuedJob& job : queue) {
    if (job.may_requeue && (job.holds_nodes() || has_just_failed(job, now)) &&
        std::ranges::any_of(job.nodes, [&](const std::string& node) { return nodes.contains(node); })) {
      hit.push_back(&job);
    }
  }
  return hit;
}

std::set<std::string> nodes_in_demand(const resolved::Cluster& cluster, const std::vector<MachineSlot>& slots,
                                      const Records& records, const slurm::NodeStates& slurm,
                                      const slurm::Queue& queue) {
  std::set<std::string> named;
  std::map<std::string, int64_t> need_by_partition;
  for (const slurm::QueuedJob& job : queue) {
    if (!waits_for_nodes(job)) continue;
    named.insert(job.nodes.begin(), job.nodes.end());
    for (const std::string& id : job.partitions) need_by_partition[id] += job.node_count - std::ssize(job.nodes);
  }

  std::set<std::string> wanted;
  std::map<std::string, Strings> expired;
  std::map<std::string, int64_t> at_hand;
  for (const MachineSlot& slot : slots) {
    const auto record = records.find(slot.name);
    const auto state = slurm.find(slot.name);
    if (record == records.end() || state == slurm.end() || slot.dynamic) continue;
    if (record->second.expired() && named.contains(slot.name)) {
      wanted.insert(slot.name);
    } else if (record->second.expired()) {
      expired[slot.group->id()].push_back(slot.name);
    } else if (!record->second.joined() || (state->second.is("IDLE") && !state->second.is("DRAIN"))) {
      ++at_hand[slot.group->id()];
    }
  }

  for (const resolved::Partition& partition : cluster.partitions()) {
    int64_t need = need_by_partition[partition.id()];
    for (const std::string& id : partition.node_set_ids()) need -= expired.contains(id) ? at_hand[id] : 0;
    for (const std::string& id : partition.node_set_ids()) {
      const auto names = expired.find(id);
      if (names == expired.end()) continue;
      for (auto name = names->second.begin(); name != names->second.end() && need > 0; ++name, --need) {
        wanted.insert(*name);
      }
    }
  }
  return wanted;
}

JobWatch::JobWatch(State& state) : state_(state) {
  for (const std::string& job : state.marks(kSeries)) follow(job);
}

const slurm::Queue& JobWatch::queue() {
  if (queue_) return *queue_;
  queue_.emplace();
  try_command([this] { queue_ = slurm::read_queue(); });
  return *queue_;
}

int64_t JobWatch::time_limit_on(const std::string& node) {
  if (!time_limits_) {
    time_limits_.emplace();
    for (const slurm::QueuedJob& job : queue()) {
      if (!job.holds_nodes()) continue;
      for (const std::string& name : job.nodes) (*time_limits_)[name] = job.time_limit_seconds;
    }
  }
  return (*time_limits_)[node];
}

Strings JobWatch::jobs_on(const std::string& node) {
  if (!jobs_by_node_) {
    jobs_by_node_.emplace();
    const int64_t now = unix_seconds();
    for (const slurm::QueuedJob& job : queue()) {
      if (!job.holds_nodes() && !has_just_failed(job, now)) continue;
      for (const std::string& name : job.nodes) (*jobs_by_node_)[name].push_back(job.id);
    }
  }
  return (*jobs_by_node_)[node];
}

void JobWatch::follow(const std::string& job) { followed_.try_emplace(job, Followed{.since = unix_seconds()}); }

void JobWatch::follow_jobs_on(const std::set<std::string>& nodes) {
  for (const slurm::QueuedJob* job : jobs_hit(queue(), nodes, unix_seconds())) {
    if (!job->holds_nodes()) try_command([job] { slurm::requeue_job(job->id); });
    follow(job->id);
  }
}

void JobWatch::evict(const std::set<std::string>& nodes) {
  for (const slurm::QueuedJob* job : jobs_hit(queue(), nodes, unix_seconds())) {
    // One that is ending has been requeued already, or is done.
    if (job->state == "COMPLETING") continue;
    try_command([job] { slurm::requeue_job(job->id); });
    follow(job->id);
  }
}

void JobWatch::advance() {
  queue_.reset();
  time_limits_.reset();
  jobs_by_node_.reset();
  const int64_t now = unix_seconds();
  if (followed_.empty() || std::exchange(last_look_, now) == now) return;
  bool restart = false;
  for (const slurm::QueuedJob& job : queue()) {
    const auto found = followed_.find(job.id);
    if (found == followed_.end() || job.holds_nodes()) continue;
    if (job.state == "PENDING") {
      // Nodes refuse a job's new start in the second in which they ended its last.
      if (std::exchange(found->second.pending_since, now) == 0) continue;
      if (job.half_requeued && !std::exchange(found->second.reread, true)) {
        restart = true;
        continue;
      }
      // Slurm holds a job for which it has found no node fit.
      if (job.half_requeued && job.reason == "BadConstraints") try_command([&job] { slurm::release_job(job.id); });
      try_command([&job] { slurm::end_rest(job.id); });
    } else if (job.state == "REQUEUED") {
      continue;
    }
    followed_.erase(found);
  }
  if (restart) try_command(slurm::restart_controller);
  queue_.reset();
  std::erase_if(followed_, [now](const auto& entry) { return now > entry.second.since + kLongestFollow; });
  std::set<std::string> jobs;
  for (const auto& [id, followed] : followed_) jobs.insert(id);
  state_.set_marks(kSeries, jobs);
}

}  // namespace hostler::steward
