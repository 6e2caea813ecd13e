#include "steward/accounting/goodput.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/json.h"

namespace hostler::steward {
namespace {

using Run = slurm::JobRecord;

// A preempted job has its warning time, and a fault may be noted after the end that it caused.
constexpr int64_t kNearSeconds = 300;

// Of a job's runs, the one that the fault ended, if any. The run that follows it may end just as soon.
const Run* ended_by(const rpc::Fault& fault, const std::vector<const Run*>& runs) {
  const int64_t time = fault.time().seconds();
  const Run* first = nullptr;
  for (const Run* run : runs) {
    const bool near = run->start <= time && run->end >= time - kNearSeconds && run->end <= time + kNearSeconds;
    if (!near || run->state == "COMPLETED" || std::ranges::count(run->nodes, fault.node()) == 0) continue;
    if (first == nullptr || std::abs(run->end - time) < std::abs(first->end - time)) first = run;
  }
  return first;
}

}  // namespace

std::vector<rpc::Fault> read_faults(Database& database, Window window) {
  std::vector<rpc::Fault> faults;
  for (const Strings& row : database.query("SELECT fault FROM faults WHERE seconds >= ?", window.since - kNearSeconds))
    faults.push_back(from_json<rpc::Fault>(row[0]));
  return faults;
}

std::optional<rpc::Goodput> goodput_of(const std::vector<Run>& runs, const std::vector<rpc::Fault>& faults,
                                       Window window) {
  std::map<std::string, std::vector<const Run*>> by_job;
  for (const Run& run : runs) {
    if (run.gpus > 0 && run.end >= window.since && run.start <= window.until) by_job[run.id].push_back(&run);
  }
  if (by_job.empty()) return std::nullopt;
  std::set<const Run*> interrupted;
  for (const rpc::Fault& fault : faults) {
    for (const std::string& job : fault.jobs()) {
      if (by_job.contains(job)) interrupted.insert(ended_by(fault, by_job.at(job)));
    }
  }

  rpc::Goodput goodput;
  for (const auto& [job, its_runs] : by_job) {
    for (const Run* run : its_runs) {
      const int64_t seconds = std::min(run->end, window.until) - std::max(run->start, window.since);
      const double gpu_hours = run->gpus * static_cast<double>(std::max<int64_t>(0, seconds)) / 3600;
      goodput.set_gpu_hours(goodput.gpu_hours() + gpu_hours);
      if (run->state != "NODE_FAIL" && !interrupted.contains(run)) continue;
      goodput.set_wasted_gpu_hours(goodput.wasted_gpu_hours() + gpu_hours);
      goodput.set_interrupted_runs(goodput.interrupted_runs() + 1);
    }
  }
  goodput.set_share(goodput.gpu_hours() > 0 ? 1 - (goodput.wasted_gpu_hours() / goodput.gpu_hours()) : 1);
  return goodput;
}

}  // namespace hostler::steward
