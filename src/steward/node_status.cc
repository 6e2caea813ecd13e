#include "steward/node_status.h"

#include <fmt/core.h>

#include "spec/offers.h"

namespace hostler::steward {
namespace {

using Report = rpc::AgentReport;

std::string activity(const NodeView& node) {
  const std::string remark = node.remark.empty() ? "" : ": " + node.remark;
  if (node.machine == Presence::kQueued) return "waiting in the queue for " + offer_name(node.record.offer()) + remark;
  if (node.record.asking()) return "asking for " + offer_title(*node.slot.group, node.record.offer()) + remark;
  if (node.machine != Presence::kRunning) return "making the machine";
  if (node.record.lacks_credentials()) return "booting" + remark;
  if (node.report == nullptr)
    return node.now < node.storage_wait_time ? "waiting for the cluster's storage" : "waiting for its agent";
  if (node.report->phase() != Report::READY) return node.report->message();
  return node.record.admitted() ? "registering with Slurm" : "waiting for Slurm";
}

// What a node in service has yet to go through.
std::string pending_change(const NodeView& node) {
  if (node.rebuild == Rebuild::kHalted) return "keeping its old machine, because a rebuilt one failed";
  if (node.rebuild != Rebuild::kNone) {
    return node.slurm != nullptr && node.slurm->has_jobs() ? kDraining : "waiting to be rebuilt";
  }
  if (node.report == nullptr) return "taking up its orders";
  if (node.slot.role != rpc::COMPUTE) return {};
  if (node.slurm == nullptr) return "waiting for Slurm";
  return node.slurm->is("UNKNOWN") || node.slurm->reason.starts_with(kOurReason) ? "registering with Slurm" : "";
}

void set_state(rpc::Node& status, rpc::Node::State state, const std::string& message = {}) {
  status.set_state(state);
  status.set_state_message(message);
}

void describe_state(const NodeView& node, rpc::Node& status) {
  const rpc::MachineRecord& record = node.record;
  const bool controller = node.slot.role == rpc::CONTROLLER;
  const bool ready = node.report != nullptr && node.report->phase() == Report::READY;
  const bool agent_failed = node.report != nullptr && node.report->phase() == Report::FAILED;
  const bool off = node.slurm != nullptr && node.slurm->off();

  if (!record.failure().empty() && node.now < record.retry_time()) {
    set_state(status, rpc::Node::FAILED, record.failure());
    status.set_failure_output(record.failure_output());
  } else if (node.slot.held) {
    set_state(status, rpc::Node::DELETING, kDraining);
  } else if (agent_failed && (controller || record.joined())) {
    set_state(status, controller ? rpc::Node::FAILED : rpc::Node::REPAIRING, node.report->message());
    status.set_failure_output(node.report->output());
  } else if (record.expired()) {
    set_state(status, rpc::Node::UNPROVISIONED, kExpired);
  } else if (node.scarcity && record.identity().empty() && !controller) {
    set_state(status, node.slot.dynamic ? rpc::Node::UNPROVISIONED : rpc::Node::CREATING,
              fmt::format("{}: {}", kNoCapacity, node.scarcity->cause));
    status.set_awaits_capacity(true);
  } else if (node.report != nullptr && node.report->preempted()) {
    set_state(status, rpc::Node::REPAIRING, "its machine is being preempted, and its jobs save their work");
  } else if (node.slot.dynamic && record.identity().empty() &&
             (node.slurm == nullptr || !node.slurm->is("POWERING_UP"))) {
    set_state(status, rpc::Node::UNPROVISIONED);
  } else if (off && !record.identity().empty()) {
    set_state(status, rpc::Node::DELETING);
  } else if (record.joined() && ready && node.slurm != nullptr && node.slurm->is("NOT_RESPONDING")) {
    set_state(status, rpc::Node::REPAIRING, "Slurm has yet to hear from its slurmd");
  } else if (node.machine == Presence::kRunning && record.joined() && (ready || node.report == nullptr)) {
    set_state(status, rpc::Node::ACTIVE, pending_change(node));
  } else if (node.machine == Presence::kRunning && (controller || record.joined())) {
    set_state(status,
              ready             ? rpc::Node::ACTIVE
              : record.joined() ? rpc::Node::REPAIRING
                                : rpc::Node::CREATING,
              ready ? "" : activity(node));
  } else {
    set_state(status, rpc::Node::CREATING, activity(node));
  }
}

}  // namespace

rpc::Node describe_node(const NodeView& node) {
  rpc::Node status;
  status.set_name(node.slot.name);
  status.set_role(node.slot.role);
  if (node.slot.role == rpc::COMPUTE) status.set_node_set(node.slot.group->id());
  status.set_dynamic(node.slot.dynamic);
  status.set_machine_type(node.slot.group->machine_type());
  if (node.slurm != nullptr) {
    status.mutable_slurm_states()->Assign(node.slurm->states.begin(), node.slurm->states.end());
    status.set_slurm_reason(node.slurm->reason);
  }
  if (!node.record.identity().empty()) status.mutable_create_time()->set_seconds(node.record.create_time());
  if (node.report != nullptr) status.set_awaited_daemon(node.report->daemon());
  if (!node.record.identity().empty() && node.record.has_offer()) {
    status.set_capacity(offer_title(*node.slot.group, node.record.offer()));
    status.set_fallback(node.record.fallback());
  }
  status.set_awaits_capacity(node.machine == Presence::kQueued);
  describe_state(node, status);
  status.set_outdated(node.slot.held || (status.state() == rpc::Node::ACTIVE && !status.state_message().empty()));
  return status;
}

}  // namespace hostler::steward
