#include "steward/health/refused_launches.h"

#include "base/log.h"
#include "base/machine_layout.h"
#include "slurm/controller.h"

namespace hostler::steward {
namespace {

constexpr const char* kSeries = "refused launches";
// Long enough for the roll call, for the jobs that it requeues, and for slurmd's wait for their prologs.
constexpr int kAftermath = 120;
constexpr size_t kLogLines = 20000;

}  // namespace

std::set<std::string> jobs_refused_as_ended(std::string_view log) {
  constexpr std::string_view kOpening = "] Killing non-startable batch JobId=";
  constexpr std::string_view kEnding = ": Job credential revoked";
  std::set<std::string> jobs;
  for (const std::string& line : split(log, '\n')) {
    const std::string_view message = std::string_view(line).substr(std::min(line.find(']'), line.size()));
    if (message.starts_with("] slurmctld version ")) jobs.clear();
    if (message.starts_with(kOpening) && message.ends_with(kEnding))
      jobs.emplace(message.substr(kOpening.size(), message.size() - kOpening.size() - kEnding.size()));
  }
  return jobs;
}

RefusedLaunches::RefusedLaunches(State& state, NodeKeeper& keeper)
    : state_(state), keeper_(keeper), undone_(state.marks(kSeries)) {}

bool RefusedLaunches::mend(const std::string& crash, const slurm::NodeStates& nodes) {
  try {
    if (crash != crash_) {
      restart_ = crash.empty() ? 0 : slurm::read_controller_start();
      crash_ = crash;
      has_read_queue_ = false;
    }
    const bool undrained = undrain_nodes(nodes);
    return requeue_jobs() || undrained;
  } catch (const Error& error) {
    log("{}", error.what());
    return false;
  }
}

bool RefusedLaunches::is_soon_after_crash(int64_t time) const {
  return !crash_.empty() && time > restart_ && time <= restart_ + kAftermath;
}

void RefusedLaunches::note_undone(const std::string& subject) {
  std::erase_if(undone_, [this](const std::string& old) { return !old.starts_with(mark("")); });
  undone_.insert(mark(subject));
  state_.set_marks(kSeries, undone_);
}

bool RefusedLaunches::undrain_nodes(const slurm::NodeStates& nodes) {
  bool undrained = false;
  for (const auto& [name, node] : nodes) {
    if (!node.is("DRAIN") || !keeper_.records().contains(name) || keeper_.record(name).has_repair()) continue;
    // slurmd holds the id until it is told of the job's end, so this may come long after the crash.
    const bool knew_the_id = node.reason == "Duplicate jobid";
    // slurmd skips the prolog of a job that it ended in the same second, and then waits for that prolog in vain.
    const bool skipped_prolog =
        node.reason == "Prolog error" && is_soon_after_crash(node.reason_time) && !undone_.contains(mark(name));
    if (!knew_the_id && !skipped_prolog) continue;
    slurm::update_nodes({name}, "UNDRAIN", "");
    if (skipped_prolog) note_undone(name);
    keeper_.gather_event(make_event(
        name,
        fmt::format("back in service: Slurm drained it with \"{}\" after slurmctld had forgotten jobs", node.reason)));
    keeper_.commit();
    undrained = true;
  }
  return undrained;
}

bool RefusedLaunches::requeue_jobs() {
  if (crash_.empty() || (std::exchange(has_read_queue_, true) && !is_soon_after_crash(unix_seconds()))) return false;
  // In the queue, such a job looks like one whose script exited with 1.
  std::optional<std::set<std::string>> refused;
  bool requeued = false;
  for (const slurm::QueuedJob& job : keeper_.jobs().queue()) {
    const std::string subject = "job " + job.id;
    if (job.state != "FAILED" || !job.may_requeue || !is_soon_after_crash(job.end_time) ||
        undone_.contains(mark(subject))) {
      continue;
    }
    if (!refused) refused = jobs_refused_as_ended(tail_file(fs::path(layout::kLogs) / "slurmctld.log", kLogLines));
    if (!refused->contains(job.id)) continue;
    slurm::requeue_jobs({job.name});
    note_undone(subject);
    keeper_.gather_event(make_event(
        "steward", fmt::format("requeues {}, which its node refused after slurmctld had forgotten it", subject)));
    keeper_.commit();
    requeued = true;
  }
  return requeued;
}

}  // namespace hostler::steward
