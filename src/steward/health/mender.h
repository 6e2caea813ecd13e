#pragma once

#include <map>
#include <string>

#include "steward/health/fault_log.h"
#include "steward/health/rations.h"
#include "steward/health/repair_plan.h"
#include "steward/node_keeper.h"

namespace hostler::steward {

// The physical host that the machine is on. Empty where the provider does not tell.
std::string physical_host(const MachineSlot& slot, const rpc::MachineRecord& record);

// Performs the repairs' steps on the NodeKeeper's records, and logs every fault. Only the loop's thread may call it.
class Mender {
 public:
  Mender(State& state, NodeKeeper& keeper) : keeper_(keeper), faults_(state) {}

  void begin_pass(const OrderBook& book);
  // Returns whether the node's ordinary steps must wait.
  bool attend(const NodeView& node, const OrderBook& book);
  // Before the keeper's commit, which ends the jobs that the faults name.
  void commit() { faults_.commit(); }
  // A deploy may have mended the cause.
  void end_pauses() { forgiven_ = unix_seconds(); }

  // Adds the node's health, its load and what a repair is doing to it.
  void describe(const NodeView& node, rpc::Node& status) const;

  // What a person asks for.
  void request_replacement(const MachineSlot& slot, const std::string& cause, bool now);
  void condemn_host(const MachineSlot& slot, const std::string& cause);
  void pardon(const MachineSlot& slot);
  void announce(const MachineSlot& slot, const std::string& text) { keeper_.gather_event(make_event(slot.name, text)); }

 private:
  RepairPlan plan(const NodeView& node) const;
  void note_loss(const NodeView& node);
  void follow_stopped_jobs(const NodeView& node);
  bool awaits_report(const NodeView& node);
  bool hold_pool(const NodeView& node, const OrderBook& book);
  void perform(const RepairPlan& plan, const NodeView& node, const OrderBook& book);
  void note(const NodeView& node, const Ailment& ailment);
  void settle(const NodeView& node, const std::optional<Ailment>& ailment);
  void begin_remedy(const NodeView& node, rpc::Repair::Stage stage, const char* action);
  void log_fault(const MachineSlot& slot, const Ailment& ailment, bool blames_host, const Strings& jobs);

  NodeKeeper& keeper_;
  FaultLog faults_;
  Rations rations_;
  int64_t forgiven_ = 0;
  // By node: the last machine whose loss was logged, and the jobs that its prolog was last known to have turned away.
  std::map<std::string, std::string> lost_;
  std::map<std::string, std::string> stopped_jobs_;
  // By node: when it was first seen drained for a check. 0 once a repair has taken that up.
  std::map<std::string, int64_t> drained_since_;
};

}  // namespace hostler::steward
