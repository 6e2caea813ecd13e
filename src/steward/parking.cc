#include "steward/parking.h"

#include "base/log.h"
#include "slurm/controller.h"

namespace hostler::steward {
namespace {

constexpr const char* kAskedKey = "parking.asked";
constexpr const char* kStageKey = "parking.stage";
// Slurm gives a job 30 seconds to end, and then there is its epilog. A job on a silent node never ends.
constexpr Duration kTimeForJobs = 90s;

}  // namespace

Parking::Parking(State& state, NodeKeeper& keeper)
    : state_(state), keeper_(keeper), stage_(state.value(kStageKey).value_or("")) {}

bool Parking::asked() { return state_.value(kAskedKey) == "yes"; }

void Parking::ask(bool to_park) {
  if (asked() != to_park) state_.set_value(kAskedKey, to_park ? "yes" : "no");
}

void Parking::enter(const std::string& stage) {
  state_.set_value(kStageKey, stage);
  stage_ = stage;
  stage_start_ = Clock::now();
}

bool Parking::take_up() {
  if (stage_.empty() && asked()) enter(kEndingJobs);
  return !stage_.empty();
}

int64_t Parking::end_jobs(const resolved::Cluster& cluster) {
  // slurmctld forgets this when it ends.
  for (const resolved::Partition& partition : cluster.partitions()) slurm::halt_partition(partition.id());
  int64_t left = 0;
  const slurm::Queue queue = slurm::read_queue();
  for (const slurm::QueuedJob& job : queue) {
    if (!job.holds_nodes()) continue;
    ++left;
    if (job.state == "COMPLETING") continue;
    try {
      job.may_requeue ? slurm::requeue_jobs({job.name}) : slurm::cancel_jobs({job.name});
    } catch (const Error& error) {
      log("{}", error.what());
      continue;
    }
    if (job.may_requeue) keeper_.jobs().follow(job.id);
    keeper_.gather_event(make_event(
        "steward", fmt::format("{} job {}, as the cluster stops", job.may_requeue ? "requeued" : "cancelled", job.id)));
  }
  keeper_.jobs().advance(/*slurm_answers=*/true);
  // Their rests must end now: a job that slurmctld was recording when it stopped takes no update afterwards.
  return left + std::ranges::count_if(queue, [this](const slurm::QueuedJob& job) {
           return job.state == "PENDING" && keeper_.jobs().follows(job.id);
         });
}

int64_t Parking::delete_machines(const View& seen) {
  std::set<std::string> left(seen.machines.begin(), seen.machines.end());
  for (const auto& [name, record] : keeper_.records()) {
    if (!record.identity().empty() || keeper_.busy(name)) left.insert(name);
  }
  for (const MachineSlot& slot : seen.book.slots()) {
    if (slot.role == rpc::CONTROLLER || slot.host != nullptr) left.erase(slot.name);
  }
  for (const std::string& name : left) {
    if (!keeper_.busy(name)) keeper_.gather_delete(name, "the cluster stops");
  }
  return std::ssize(left);
}

std::string Parking::advance(const View& seen) {
  if (stage_ == kEndingJobs) {
    if (Clock::now() - stage_start_ < kTimeForJobs) {
      if (!seen.slurm_answers) return "waiting for Slurm";
      if (const int64_t left = end_jobs(seen.book.cluster()); left > 0) return "ending " + counted(left, "job");
    }
    enter(kSlurmStopped);
    return "stopping Slurm";
  }
  if (!seen.controller_reported) return "stopping Slurm";
  // No sooner, for only a new slurmctld opens the partitions again.
  if (!asked()) {
    enter("");
    return "starting Slurm";
  }
  const int64_t left = delete_machines(seen);
  return left == 0 ? "" : "deleting " + counted(left, "machine");
}

}  // namespace hostler::steward
