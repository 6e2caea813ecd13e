#include "steward/renewals.h"

#include "base/log.h"

namespace hostler::steward {

void Renewals::attend(const MachineSlot& slot, const rpc::AgentReport& report, const resolved::Cluster& cluster) {
  const auto wanted = cluster.cloud().programs().find(slot.group->shape().architecture());
  if (wanted == cluster.cloud().programs().end() || wanted->second.sha256() == report.program_sha256()) return;
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_tries_[slot.name]) return;
  next_tries_[slot.name] = Clock::time_point::max();
  workers_.submit([this, name = slot.name, architecture = wanted->first] {
    // Time for the new agent to report.
    Duration pause = 30s;
    try {
      fleet_.renew_program(name, architecture);
    } catch (const std::exception& error) {
      log("{} keeps its hostler for now: {}", name, error.what());
      pause = 5min;
    }
    const std::scoped_lock done(mutex_);
    next_tries_[name] = Clock::now() + pause;
  });
}

}  // namespace hostler::steward
