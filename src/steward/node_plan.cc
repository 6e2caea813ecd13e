#include "steward/node_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "slurm/config.h"

namespace hostler::steward {
namespace {

using Kind = NodeStep::Kind;
using Step = std::optional<NodeStep>;

NodeStep set_state(const std::string& state, const std::string& reason = {}) {
  return {Kind::kSetState, reason, state};
}

bool reason_is_ours(const slurm::NodeState& slurm) {
  return slurm.reason.starts_with(kOurReason) || slurm.reason == "ResumeTimeout reached";
}

// A person who drains a node gives a reason, which replaces ours.
bool ours_to_resume(const slurm::NodeState& slurm) {
  return (slurm.is("DOWN") || slurm.is("DRAIN")) && reason_is_ours(slurm);
}

// Requeues the node's jobs. A person's reason for draining it stays.
NodeStep mark_down(const slurm::NodeState& slurm, const std::string& cause) {
  const bool theirs = slurm.is("DRAIN") && !slurm.is("INVALID_REG") && !reason_is_ours(slurm);
  return set_state("DOWN", theirs ? slurm.reason : our_reason(cause));
}

bool has_machine(const NodeView& node) { return node.machine != Presence::kAbsent || !node.record.identity().empty(); }

bool agent_ready(const NodeView& node) {
  return node.report != nullptr && node.report->phase() == rpc::AgentReport::READY;
}

bool registered(const slurm::NodeState& slurm) {
  return !slurm.is("UNKNOWN") && !slurm.is("NOT_RESPONDING") && !slurm.is("POWERING_UP") && !slurm.is("DOWN");
}

// A static node keeps its machine until the retry, so that its logs can be read. A dynamic one goes at once.
Step after_failure(const NodeView& node) {
  if (const slurm::NodeState* slurm = node.slurm) {
    // Slurm may trim a reason's end, so only its start is compared.
    const bool tells_cause = slurm->reason.starts_with(our_reason(trim(node.record.failure().substr(0, 30))));
    const bool marked = slurm->is("DOWN") && (tells_cause || !reason_is_ours(*slurm));
    if (!marked && !slurm->off() && !slurm->is("POWER_DOWN")) return mark_down(*slurm, node.record.failure());
    if (node.slot.dynamic && !slurm->off() && !slurm->is("POWER_DOWN")) return set_state("POWER_DOWN", slurm->reason);
  }
  const bool due = node.now >= node.record.retry_time();
  if (has_machine(node) && (due || node.slot.dynamic)) return NodeStep{Kind::kDelete, "it failed to come up"};
  return due ? Step(NodeStep{Kind::kRetry}) : std::nullopt;
}

// Slurm has powered the node down, or is about to.
Step while_off(const NodeView& node, const slurm::NodeState& slurm) {
  if (has_machine(node)) return NodeStep{Kind::kDelete, "Slurm powered it down"};
  if (!slurm.is("POWERED_DOWN")) return std::nullopt;
  if (ours_to_resume(slurm)) return set_state("RESUME");
  if (!node.slot.dynamic && !slurm.is("POWER_UP")) return set_state("POWER_UP");
  return std::nullopt;
}

Step without_machine(const NodeView& node) {
  if (!node.slot.dynamic) return NodeStep{Kind::kCreate};
  if (node.slurm == nullptr || node.slurm->is("POWER_DOWN")) return std::nullopt;
  // A dynamic node is made for a job only. One that was lost goes back to the pool.
  return node.slurm->is("POWERING_UP") ? NodeStep{Kind::kCreate} : set_state("POWER_DOWN", node.slurm->reason);
}

Step while_booting(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  if (node.report != nullptr && node.report->phase() == rpc::AgentReport::FAILED) {
    return NodeStep{Kind::kFail, node.report->message()};
  }
  if (node.slot.role == rpc::LOGIN && agent_ready(node)) return NodeStep{Kind::kJoin};
  if (node.slurm != nullptr) {
    // Slurm ignores a node whose boot, in whole seconds, seems to precede its request.
    if (!record.admitted() && (!record.resumed() || node.now > record.create_time())) return NodeStep{Kind::kAdmit};
    if (record.admitted() && agent_ready(node)) {
      if (node.slurm->is("INVALID_REG")) return NodeStep{Kind::kFail, "Slurm refused it: " + node.slurm->reason};
      if (registered(*node.slurm)) return NodeStep{Kind::kJoin};
    }
  }
  // While Slurm is away, the wait is not the node's fault.
  const int limit = slurm::boot_limit_seconds(*node.slot.group);
  if (node.now <= record.create_time() + limit || (node.slot.role == rpc::COMPUTE && node.slurm == nullptr)) {
    return std::nullopt;
  }
  const std::string stage = node.report == nullptr ? "its agent never reported"
                            : agent_ready(node)    ? "slurmd never registered"
                                                   : "still " + node.report->message();
  return NodeStep{Kind::kFail, fmt::format("not up after {}: {}", format_duration(limit), stage)};
}

Step towards_rebuild(const NodeView& node) {
  NodeStep replace{Kind::kDelete, "an update rebuilds it"};
  if (node.slot.role == rpc::LOGIN) return node.rebuild == Rebuild::kWhenIdle ? Step(replace) : std::nullopt;
  if (node.slurm == nullptr) return std::nullopt;
  const slurm::NodeState& slurm = *node.slurm;
  if (slurm.is("POWER_DOWN")) return std::nullopt;
  if (!slurm.is("DRAIN")) return set_state("DRAIN", our_reason(kUpdateReason));
  if (slurm.has_jobs() || slurm.is("UNKNOWN") || node.rebuild == Rebuild::kAfterTrial) return std::nullopt;
  return replace;
}

// It stays only for its jobs, and is not made again.
Step while_held(const NodeView& node) {
  if (node.slurm == nullptr || !node.slurm->has_jobs() || node.slurm->is("DOWN")) return std::nullopt;
  return node.machine == Presence::kRunning ? std::nullopt : Step(mark_down(*node.slurm, kMachineLost));
}

Step in_service(const NodeView& node) {
  if (node.rebuild == Rebuild::kWhenIdle || node.rebuild == Rebuild::kAfterTrial) return towards_rebuild(node);
  if (node.slurm == nullptr) return std::nullopt;
  const slurm::NodeState& slurm = *node.slurm;
  if (ours_to_resume(slurm) && agent_ready(node)) return set_state("RESUME");
  // Slurm has one idle time for all nodes: the longest.
  const int idle_limit = node.slot.group->suspend_seconds();
  if (node.slot.dynamic && idle_limit < node.slurm_suspend_seconds && slurm.is("IDLE") && !slurm.has_jobs() &&
      !slurm.is("POWER_DOWN") && slurm.last_busy > 0 && node.now > slurm.last_busy + idle_limit) {
    return set_state("POWER_DOWN", slurm.reason);
  }
  return std::nullopt;
}

}  // namespace

std::string our_reason(std::string_view cause) { return fmt::format("{}{}", kOurReason, cause); }

std::optional<NodeStep> next_step(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  const slurm::NodeState* slurm = node.slurm;
  if (node.slot.held) return while_held(node);
  if (!record.failure().empty()) return after_failure(node);
  if (slurm != nullptr && slurm->off()) return while_off(node, *slurm);

  if (node.machine == Presence::kStopped && !record.identity().empty() && !record.joined()) {
    return NodeStep{Kind::kFail, "its machine stopped while starting"};
  }
  if (has_machine(node) && (node.machine != Presence::kRunning || record.identity().empty())) {
    return NodeStep{Kind::kDelete, kMachineLost};
  }
  if (node.rebuild == Rebuild::kNow) return NodeStep{Kind::kDelete, "an update rebuilds it"};
  if (slurm != nullptr) {
    const bool powering_up = slurm->is("POWERING_UP");
    if (powering_up && has_machine(node) && (record.joined() || !record.resumed())) {
      return NodeStep{Kind::kDelete, "Slurm asked for a new one"};
    }
    // Slurm still counts on the machine that was here before, and on its jobs.
    const bool counted_on = slurm->has_jobs() || (!slurm->is("UNKNOWN") && !slurm->is("POWER_DOWN"));
    if (!record.admitted() && counted_on && !powering_up && !slurm->is("DOWN")) {
      return mark_down(*slurm, "its machine is gone");
    }
    // A node that is only down returns the moment it registers. A drained one would wait for Slurm's next ping.
    if (!record.admitted() && slurm->is("DOWN") && slurm->is("DRAIN") && reason_is_ours(*slurm))
      return set_state("UNDRAIN");
  }
  if (!has_machine(node)) return without_machine(node);
  return record.joined() ? in_service(node) : while_booting(node);
}

bool needs_close_watch(const NodeView& node) {
  if (node.slurm == nullptr || node.machine != Presence::kRunning || !node.record.failure().empty()) return false;
  if (node.record.joined()) return node.slurm->is("UNKNOWN") && agent_ready(node);
  return !node.record.admitted() || agent_ready(node);
}

int retry_delay_seconds(int failures) { return std::min(600, 10 << std::clamp(failures - 1, 0, 6)); }

}  // namespace hostler::steward
