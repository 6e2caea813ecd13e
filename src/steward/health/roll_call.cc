#include "steward/health/roll_call.h"

namespace hostler::steward {
namespace {

constexpr const char* kSeries = "crashes of slurmctld";
// A new slurmctld misses no job until BatchStartTimeout and a message's time-out have passed.
constexpr int kSlurmsPatience = 22;
constexpr int kTimeToRegister = 30;

// Differs for each. Empty if slurmctld has never ended, or last ended because it was told to.
std::string last_crash(const rpc::AgentReport& controller) {
  const auto daemon = std::ranges::find(controller.daemons(), "slurmctld", &rpc::DaemonReport::name);
  if (daemon == controller.daemons().end() || daemon->restarts() == 0 || daemon->last_exit() == "exited with status 0")
    return {};
  return fmt::format("{}.{}", controller.boot_id(), daemon->restarts());
}

}  // namespace

RollCall::RollCall(State& state, NodeKeeper& keeper)
    : state_(state), keeper_(keeper), answered_(state.marks(kSeries)) {}

void RollCall::advance(const rpc::AgentReport& controller, const slurm::NodeStates& nodes) {
  const std::string crash = last_crash(controller);
  const bool is_open = !crash.empty() && !answered_.contains(crash);
  const int64_t now = unix_seconds();
  if (is_open && std::exchange(crash_, crash) != crash) due_ = now + kSlurmsPatience;
  if (is_open && now >= due_) call(nodes);
  if (now > due_ + kTimeToRegister) return;
  // Slurm requeues each job of which it finds that it was wrong.
  for (const slurm::QueuedJob& job : keeper_.jobs().queue()) {
    if (job.requeued && job.reason == "BeginTime") keeper_.jobs().follow(job.id);
  }
}

void RollCall::call(const slurm::NodeStates& nodes) {
  int64_t called = 0;
  for (const auto& [name, node] : nodes) {
    if (!node.has_jobs() || !keeper_.record(name).joined()) continue;
    keeper_.change(name).set_restarts(keeper_.record(name).restarts() + 1);
    ++called;
  }
  if (called > 0) {
    keeper_.gather_event(
        make_event("steward", fmt::format("restarts slurmd on {}, to correct what slurmctld knew at its crash",
                                          counted(called, "busy node"))));
  }
  keeper_.commit();
  due_ = unix_seconds();
  answered_ = {crash_};
  state_.set_marks(kSeries, answered_);
}

}  // namespace hostler::steward
