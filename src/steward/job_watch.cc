#include "steward/job_watch.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/log.h"
#include "base/time.h"

namespace hostler::steward {
namespace {

constexpr const char* kSeries = "requeued jobs";
// A job that has not come back to the queue by then never will.
constexpr int kLongestFollow = 900;
// slurmctld tries to reach a node every second for ten, and its order would kill a new run as well as the old.
constexpr int kTimeToGiveUpKill = 13;
constexpr int kTimeToDeliverKill = 3;
constexpr int kMostRefusals = 4;

// More nodes would help it. "None" is left out: that job may be about to start.
bool waits_for_nodes(const slurm::QueuedJob& job) {
  return job.state == "PENDING" &&
         std::ranges::any_of(std::array{"Resources", "Priority", "ReqNodeNotAvail", "Nodes required", "NodeDown"},
                             [&](const char* reason) { return job.reason.starts_with(reason); });
}

bool has_just_failed(const slurm::QueuedJob& job, int64_t now) {
  constexpr int kJustNow = 30;
  return job.failed_across_nodes() && job.end_time >= now - kJustNow;
}

bool try_command(const std::function<void()>& command) {
  try {
    command();
    return true;
  } catch (const Error& error) {
    log("{}", error.what());
    return false;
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

JobWatch::JobWatch(State& state)
    : state_(state),
      cancelled_(state, RequeueGuard::Ending::kCancelled),
      failed_(state, RequeueGuard::Ending::kFailedAcrossNodes) {
  for (const std::string& job : state.marks(kSeries)) {
    follow(job);
    // Which nodes it lost, and when, went with the last steward.
    kills_under_way_[job][""] = unix_seconds() + kTimeToGiveUpKill;
  }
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

void JobWatch::note_kill(const slurm::QueuedJob& job, const std::set<std::string>& nodes) {
  for (const std::string& node : job.nodes) {
    if (nodes.contains(node)) kills_under_way_[job.first_part][node] = unix_seconds() + kTimeToGiveUpKill;
  }
}

void JobWatch::note_in_service(const std::string& node) {
  for (auto& [job, nodes] : kills_under_way_) {
    const auto found = nodes.find(node);
    if (found != nodes.end()) found->second = std::min(found->second, unix_seconds() + kTimeToDeliverKill);
  }
}

void JobWatch::set_down(const Strings& nodes, const std::string& reason) {
  const std::set<std::string> going(nodes.begin(), nodes.end());
  // Not queue(), which may be older than another node's going down.
  slurm::Queue jobs;
  try_command([&jobs] { jobs = slurm::read_queue(); });
  for (const slurm::QueuedJob* job : jobs_hit(jobs, going, unix_seconds())) note_kill(*job, going);
  Strings at_risk;
  if (needs_guard_) {
    const auto found = jobs_at_risk(jobs, going, unix_seconds());
    cancelled_.watch(found);
    for (const slurm::QueuedJob* job : found) at_risk.push_back(job->name);
  }
  if (!at_risk.empty()) try_command([&] { slurm::cancel_jobs(at_risk); });
  slurm::update_nodes(nodes, "DOWN", reason);
  // At once, since jobs that depend on these can find them cancelled from now on.
  if (!at_risk.empty()) try_command([&] { slurm::requeue_jobs(at_risk); });
}

void JobWatch::follow_jobs_on(const std::set<std::string>& nodes) {
  const slurm::Queue& jobs = queue();
  const int64_t now = unix_seconds();
  const auto hit = jobs_hit(jobs, nodes, now);
  failed_.watch(jobs_that_may_fail(jobs, hit, now));
  for (const slurm::QueuedJob* job : hit) follow(job->id);
  store_followed();
}

void JobWatch::evict(const std::set<std::string>& nodes) {
  for (const slurm::QueuedJob* job : jobs_hit(queue(), nodes, unix_seconds())) {
    // One that is ending has been requeued already, or is done.
    if (job->state == "COMPLETING") continue;
    try_command([job] { slurm::requeue_jobs({job->name}); });
    follow(job->id);
  }
}

void JobWatch::requeue_what_has_ended(RequeueGuard& guard) {
  // Not queue(), to which a Slurm that does not answer has no jobs.
  if (!queue_) queue_ = slurm::read_queue();
  const Strings jobs = guard.left_ended(*queue_, unix_seconds());
  if (jobs.empty()) return;
  queue_.reset();
  slurm::requeue_jobs(jobs);
}

void JobWatch::advance(bool slurm_answers) {
  queue_.reset();
  time_limits_.reset();
  jobs_by_node_.reset();
  const int64_t now = unix_seconds();
  std::erase_if(kills_under_way_, [now](const auto& entry) {
    return std::ranges::all_of(entry.second, [now](const auto& node) { return node.second <= now; });
  });
  if (!slurm_answers || !follows_any() || std::exchange(last_look_, now) == now) return;
  for (RequeueGuard* guard : {&cancelled_, &failed_}) {
    if (guard->watches_any()) try_command([&] { requeue_what_has_ended(*guard); });
  }
  // A part that is still ending starts its rest anew afterwards.
  std::set<std::string> on_nodes;
  for (const slurm::QueuedJob& job : queue()) {
    if (job.holds_nodes()) on_nodes.insert(job.first_part);
  }
  for (const slurm::QueuedJob& job : queue()) {
    const auto found = followed_.find(job.id);
    if (found == followed_.end() || on_nodes.contains(job.first_part)) continue;
    if (job.state == "PENDING") {
      // Nodes refuse a job's new start in the second in which they ended its last.
      if (std::exchange(found->second.pending_since, now) == 0 || kills_under_way_.contains(job.id) ||
          kills_under_way_.contains(job.first_part))
        continue;
      // Slurm refuses, after five seconds, while it waits for slurmdbd to record the job. So may it for the next one.
      if (!try_command([&job] { slurm::end_rest(job.name); }) && ++found->second.refusals < kMostRefusals) break;
    } else if (job.state == "REQUEUED" || (job.failed_across_nodes() && failed_.watches_any())) {
      continue;
    }
    followed_.erase(found);
  }
  queue_.reset();
  std::erase_if(followed_, [now](const auto& entry) { return now > entry.second.since + kLongestFollow; });
  store_followed();
}

void JobWatch::store_followed() {
  std::set<std::string> jobs;
  for (const auto& [id, followed] : followed_) jobs.insert(id);
  state_.set_marks(kSeries, jobs);
}

}  // namespace hostler::steward
