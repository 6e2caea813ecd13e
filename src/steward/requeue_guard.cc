#include "steward/requeue_guard.h"

#include <fmt/core.h>

#include <algorithm>

namespace hostler::steward {
namespace {

constexpr const char* kSeries = "cancelled jobs";
// slurmctld saves its jobs within five seconds of a change.
constexpr int kTimeToSave = 10;

std::string mark_of(const slurm::QueuedJob& job) { return fmt::format("{} {}", job.id, job.restarts); }

// squeue says COMPLETING either way, but of a job that waits again it gives the expected end, or none.
bool is_requeued_and_ending(const slurm::QueuedJob& job, int64_t now) {
  return job.state == "COMPLETING" && (job.end_time == 0 || job.end_time > now);
}

}  // namespace

std::vector<const slurm::QueuedJob*> jobs_at_risk(const slurm::Queue& queue, const std::set<std::string>& nodes,
                                                  int64_t now) {
  struct Loss {
    int64_t nodes = 0;
    bool of_a_whole_part = false;
    bool while_ending = false;
  };
  std::map<std::string, Loss> losses;
  for (const slurm::QueuedJob& job : queue) {
    const auto going = std::ranges::count_if(job.nodes, [&](const std::string& node) { return nodes.contains(node); });
    if (!job.may_requeue || going == 0) continue;
    Loss& loss = losses[job.first_part];
    loss.while_ending |= is_requeued_and_ending(job, now);
    if (job.state != "RUNNING" && job.state != "SUSPENDED") continue;
    loss.nodes += going;
    loss.of_a_whole_part |= going == std::ssize(job.nodes);
  }
  std::vector<const slurm::QueuedJob*> at_risk;
  for (const slurm::QueuedJob& job : queue) {
    const auto found = losses.find(job.id);
    if (found == losses.end()) continue;
    // Slurm takes the nodes one by one, so a running job is requeued and ending when the second goes.
    const Loss& loss = found->second;
    if (loss.while_ending || (loss.of_a_whole_part && loss.nodes > 1)) at_risk.push_back(&job);
  }
  return at_risk;
}

RequeueGuard::RequeueGuard(State& state) : state_(state) {
  for (const std::string& mark : state.marks(kSeries)) watched_[mark] = 0;
}

void RequeueGuard::watch(const std::vector<const slurm::QueuedJob*>& jobs) {
  for (const slurm::QueuedJob* job : jobs) watched_[mark_of(*job)] = 0;
  store();
}

Strings RequeueGuard::left_cancelled(const slurm::Queue& queue, int64_t now) {
  Strings cancelled;
  for (const slurm::QueuedJob& job : queue) {
    const auto found = watched_.find(mark_of(job));
    if (found == watched_.end()) continue;
    if (job.state == "CANCELLED") cancelled.push_back(job.name);
    if (job.state == "CANCELLED" || job.state == "COMPLETING") found->second = now;
  }
  for (auto& [mark, since] : watched_) {
    if (since == 0) since = now;
  }
  std::erase_if(watched_, [now](const auto& entry) { return now > entry.second + kTimeToSave; });
  store();
  return cancelled;
}

void RequeueGuard::store() {
  std::set<std::string> marks;
  for (const auto& [mark, since] : watched_) marks.insert(mark);
  state_.set_marks(kSeries, marks);
}

}  // namespace hostler::steward
