#pragma once

#include <map>
#include <mutex>

#include "base/workers.h"
#include "proto/agent.pb.h"
#include "providers/fleet.h"
#include "spec/machines.h"

namespace hostler::steward {

// Gives the cloud's machines the program of the last deploy, a few at a time. Their daemons and jobs run on.
class Renewals {
 public:
  explicit Renewals(Fleet& fleet) : fleet_(fleet) {}

  void attend(const MachineSlot& slot, const rpc::AgentReport& report, const resolved::Cluster& cluster);

 private:
  Fleet& fleet_;
  std::mutex mutex_;
  std::map<std::string, Clock::time_point> next_tries_;
  // Each is an ssh process on the controller.
  Workers workers_{fleet_.hands_over_later() ? 8U : 0U};
};

}  // namespace hostler::steward
