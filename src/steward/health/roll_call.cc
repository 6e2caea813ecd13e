#include "steward/health/roll_call.h"

#include "base/log.h"
#include "slurm/controller.h"

namespace hostler::steward {
namespace {

constexpr const char* kSeries = "crashes of slurmctld";
// A new slurmctld misses no job until BatchStartTimeout and a message's time-out have passed.
constexpr int kSlurmsPatience = 22;
constexpr int kTimeToRegister = 30;
// From a job's start, through its prologs.
constexpr int kTimeToLaunch = 15;

// Differs for each. Empty if slurmctld has never ended, or last ended because it was told to.
std::string last_crash(const rpc::AgentReport& controller) {
  const auto daemon = std::ranges::find(controller.daemons(), "slurmctld", &rpc::DaemonReport::name);
  if (daemon == controller.daemons().end() || daemon->restarts() == 0 || daemon->last_exit() == "exited with status 0")
    return {};
  return fmt::format("{}.{}", controller.boot_id(), daemon->restarts());
}

}  // namespace

RollCall::RollCall(State& state, NodeKeeper& keeper)
    : state_(state), keeper_(keeper), refused_(state, keeper), answered_(state.marks(kSeries)) {}

void RollCall::advance(const rpc::AgentReport& controller, const slurm::NodeStates& nodes) {
  const std::string crash = last_crash(controller);
  const bool is_open = !crash.empty() && !answered_.contains(crash);
  const int64_t now = unix_seconds();
  if (is_open && std::exchange(crash_, crash) != crash) due_ = now + kSlurmsPatience;
  if (is_open && now >= due_) call_busy_nodes(nodes);
  last_answer_ = now;
  if (!back_since_) back_since_ = now;
  if (away_since_ != 0 && now >= *back_since_ + kSlurmsPatience) call_hosts_of_new_jobs();
  if (refused_.mend(crash, nodes)) last_deed_ = now;
  if (now > std::max(due_, last_deed_) + kTimeToRegister) return;
  // Slurm requeues each job of which it finds that it was wrong.
  for (const slurm::QueuedJob& job : keeper_.jobs().queue()) {
    if (job.restarts > 0 && job.reason == "BeginTime") keeper_.jobs().follow(job.id);
  }
}

void RollCall::note_absence() {
  if (away_since_ == 0) away_since_ = last_answer_;
  back_since_.reset();
}

void RollCall::call_busy_nodes(const slurm::NodeStates& nodes) {
  std::set<std::string> busy;
  for (const auto& [name, node] : nodes) {
    if (node.has_jobs()) busy.insert(name);
  }
  call(busy, "correct what slurmctld knew at its crash");
  away_since_ = 0;
  answered_ = {crash_};
  state_.set_marks(kSeries, answered_);
}

void RollCall::call_hosts_of_new_jobs() {
  int64_t restart = 0;
  try {
    restart = slurm::read_controller_start();
  } catch (const Error& error) {
    return log("{}", error.what());
  }
  const int64_t away_since = std::exchange(away_since_, 0);
  if (restart < away_since) return;
  std::set<std::string> hosts;
  for (const slurm::QueuedJob& job : keeper_.jobs().queue()) {
    if (job.state == "RUNNING" && job.start_time >= away_since - kTimeToLaunch && job.start_time <= restart)
      hosts.insert(job.batch_host);
  }
  call(hosts, "find any job whose launch slurmctld dropped at its restart");
}

void RollCall::call(const std::set<std::string>& nodes, std::string_view purpose) {
  int64_t called = 0;
  for (const std::string& name : nodes) {
    if (!keeper_.record(name).joined()) continue;
    keeper_.change(name).set_restarts(keeper_.record(name).restarts() + 1);
    ++called;
  }
  if (called == 0) return;
  keeper_.gather_event(
      make_event("steward", fmt::format("restarts slurmd on {}, to {}", counted(called, "busy node"), purpose)));
  keeper_.commit();
  last_deed_ = unix_seconds();
}

}  // namespace hostler::steward
