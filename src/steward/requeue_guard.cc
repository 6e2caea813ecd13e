#include "steward/requeue_guard.h"

#include <fmt/core.h>

#include <algorithm>

namespace hostler::steward {
namespace {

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

std::vector<const slurm::QueuedJob*> jobs_that_may_fail(const slurm::Queue& queue,
                                                        const std::vector<const slurm::QueuedJob*>& hit, int64_t now) {
  std::set<std::string> first_parts;
  for (const slurm::QueuedJob* job : hit) first_parts.insert(job->first_part);
  std::vector<const slurm::QueuedJob*> found;
  for (const slurm::QueuedJob& job : queue) {
    // The mark of one that Slurm has requeued already would be that of its next run.
    if (first_parts.contains(job.id) && job.state != "PENDING" && !is_requeued_and_ending(job, now))
      found.push_back(&job);
  }
  return found;
}

RequeueGuard::RequeueGuard(State& state, Ending ending) : state_(state), ending_(ending) {
  for (const std::string& mark : state.marks(series())) watched_[mark] = 0;
}

const char* RequeueGuard::series() const {
  return ending_ == Ending::kCancelled ? "cancelled jobs" : "jobs that may fail";
}

void RequeueGuard::watch(const std::vector<const slurm::QueuedJob*>& jobs) {
  for (const slurm::QueuedJob* job : jobs) watched_[mark_of(*job)] = 0;
  store();
}

Strings RequeueGuard::left_ended(const slurm::Queue& queue, int64_t now) {
  Strings ended;
  for (const slurm::QueuedJob& job : queue) {
    const auto found = watched_.find(mark_of(job));
    if (found == watched_.end()) continue;
    const bool has_ended = ending_ == Ending::kCancelled ? job.state == "CANCELLED" : job.failed_across_nodes();
    if (has_ended) ended.push_back(job.name);
    if (has_ended || job.state == "COMPLETING") found->second = now;
  }
  for (auto& [mark, since] : watched_) {
    if (since == 0) since = now;
  }
  std::erase_if(watched_, [now](const auto& entry) { return now > entry.second + kTimeToSave; });
  store();
  return ended;
}

void RequeueGuard::store() {
  std::set<std::string> marks;
  for (const auto& [mark, since] : watched_) marks.insert(mark);
  state_.set_marks(series(), marks);
}

}  // namespace hostler::steward
