#pragma once

#include <future>
#include <mutex>
#include <string>
#include <vector>

#include "steward/host_plan.h"
#include "steward/node_keeper.h"

namespace hostler::steward {

// Performs the hosts' steps, on the records of the NodeKeeper.
class HostKeeper {
 public:
  HostKeeper(NodeKeeper& keeper, AgentHub& hub, Doorbell& loop) : keeper_(keeper), hub_(hub), loop_(loop) {}

  // From any thread. Returns the host's new identity once that is stored; the one that it had ends.
  std::string enrol(const std::string& name);

  // For the loop's thread.
  void take_enrolments(const OrderBook& book);
  void gather(const HostStep& step, const HostView& host, const OrderBook& book);

 private:
  struct Enrolment {
    std::string name;
    std::promise<std::string> identity;
  };

  std::string gather_enrolment(const MachineSlot& slot, const OrderBook& book);

  NodeKeeper& keeper_;
  AgentHub& hub_;
  Doorbell& loop_;
  std::mutex mutex_;
  std::vector<Enrolment> enrolments_;
};

}  // namespace hostler::steward
