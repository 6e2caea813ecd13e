#include "steward/node_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "slurm/config.h"
#include "spec/offers.h"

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

// Once: a node that is down keeps its reason.
Step keep_jobs_off(const NodeView& node, const std::string& cause) {
  if (node.slurm == nullptr || node.slurm->is("DOWN")) return std::nullopt;
  return mark_down(*node.slurm, cause);
}

Step while_scarce(const NodeView& node) {
  return keep_jobs_off(node, fmt::format("{}: {}", kNoCapacity, node.scarcity->cause));
}

// A cloud takes a minute to delete a machine, and the node's jobs need not wait for that.
NodeStep down_and_out(const NodeView& node, const std::string& cause) {
  const bool expires = node.record.offer().provisioning_model() == resolved::FLEX_START && node.record.joined() &&
                       !node.slot.dynamic && !node.slot.group->renew_flex_start();
  return keep_jobs_off(node, cause).value_or(NodeStep{expires ? Kind::kExpire : Kind::kDelete, cause});
}

Step towards_end(const NodeView& node, const std::string& cause) {
  // After a notice, the jobs have what time is left to save their work.
  if (cause == kPreempted && node.machine == Presence::kRunning && node.record.joined() && node.slurm != nullptr &&
      node.slurm->has_jobs() && !node.slurm->is("DOWN")) {
    return node.slurm->is("DRAIN") ? std::nullopt : Step(set_state("DRAIN", our_reason(cause)));
  }
  return down_and_out(node, cause);
}

Step while_asking(const NodeView& node) {
  if (node.machine == Presence::kRefused) return NodeStep{Kind::kRefuse, node.remark};
  if (node.slot.dynamic && node.slurm != nullptr && node.slurm->is("DOWN")) {
    return node.slurm->is("POWER_DOWN") ? std::nullopt : Step(set_state("POWER_DOWN", node.slurm->reason));
  }
  // The last request may have been lost, or its reply. The same one again makes no second machine.
  if (node.machine == Presence::kAbsent) return NodeStep{Kind::kCreate};
  if (node.machine != Presence::kQueued) return NodeStep{Kind::kArrive};
  if (node.slurm == nullptr) return std::nullopt;
  if (!node.slot.dynamic) {
    return node.slurm->is("POWERING_UP") ? std::nullopt : keep_jobs_off(node, "waiting for Flex-start");
  }
  // Nobody is to pay for a machine that comes after its job has gone. Slurm powers a booting node off only when it is
  // down.
  return node.slurm->has_jobs() ? std::nullopt : keep_jobs_off(node, "no job waits for it any more");
}

Step while_expired(const NodeView& node) {
  if (has_machine(node)) return NodeStep{Kind::kExpire, kExpired};
  if (node.in_demand) return NodeStep{Kind::kRenew, "a job waits for it"};
  const resolved::MachineGroup& group = *node.slot.group;
  if (node.slot.dynamic || group.renew_flex_start() || !has_flex_start(group)) {
    return NodeStep{Kind::kRenew, "the file now says so"};
  }
  return keep_jobs_off(node, kExpired);
}

// A node that an update has made static is still off in Slurm, and got its machine while slurmctld restarted.
bool came_early(const NodeView& node) {
  return !node.slot.dynamic && !node.record.identity().empty() && !node.record.admitted();
}

// Slurm has powered the node down, or is about to.
Step while_off(const NodeView& node, const slurm::NodeState& slurm) {
  if (has_machine(node) && !came_early(node)) return NodeStep{Kind::kDelete, "Slurm powered it down"};
  if (!slurm.is("POWERED_DOWN")) return std::nullopt;
  // Otherwise Slurm would try each of the pool's nodes in turn, and never those of another node set.
  if (node.scarcity) return while_scarce(node);
  // RESUME would mark it as not responding, and after its next start slurmctld would give it no job ever again.
  if (ours_to_resume(slurm)) return set_state("IDLE");
  if (!node.slot.dynamic && !slurm.is("POWER_UP")) return set_state("POWER_UP");
  return std::nullopt;
}

Step without_machine(const NodeView& node) {
  if (!node.slot.dynamic) return node.scarcity ? while_scarce(node) : NodeStep{Kind::kCreate};
  if (node.slurm == nullptr || node.slurm->is("POWER_DOWN")) return std::nullopt;
  // A dynamic node is made for a job only. One that was lost goes back to the pool.
  if (!node.slurm->is("POWERING_UP") || node.slurm->is("DOWN")) return set_state("POWER_DOWN", node.slurm->reason);
  return node.scarcity ? while_scarce(node) : NodeStep{Kind::kCreate};
}

Step while_booting(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  if (node.report != nullptr && node.report->phase() == rpc::AgentReport::FAILED) {
    return NodeStep{Kind::kFail, node.report->message()};
  }
  if (node.slot.role == rpc::LOGIN && agent_ready(node)) return NodeStep{Kind::kJoin};
  if (node.slurm != nullptr) {
    if (!record.admitted() && !record.resumed() && node.slurm->is("POWERING_UP")) return NodeStep{Kind::kNoteResume};
    // Slurm ignores a node whose boot, in whole seconds, seems to precede its request.
    if (!record.admitted() && (!record.resumed() || node.now > record.create_time())) return NodeStep{Kind::kAdmit};
    if (record.admitted() && agent_ready(node)) {
      if (node.slurm->is("INVALID_REG")) return NodeStep{Kind::kFail, "Slurm refused it: " + node.slurm->reason};
      if (registered(*node.slurm)) return NodeStep{Kind::kJoin};
    }
  }
  // While Slurm is away, the wait is not the node's fault.
  const int limit = slurm::boot_limit_seconds(*node.slot.group);
  if (node.now <=
          std::max({record.create_time(), record.start_time(), record.retry_time(), node.storage_wait_time}) + limit ||
      (node.slot.role == rpc::COMPUTE && node.slurm == nullptr)) {
    return std::nullopt;
  }
  const std::string stage = record.lacks_credentials()
                                ? "it never got its credentials" + (node.remark.empty() ? "" : ": " + node.remark)
                            : node.report == nullptr ? "its agent never reported"
                            : agent_ready(node)      ? "slurmd never registered"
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

std::string one_line_reason(std::string_view cause) { return our_reason(slurm::one_line(cause)); }

std::optional<std::string> cause_of_end(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  const auto model = record.offer().provisioning_model();
  const bool gone = node.machine != Presence::kRunning;
  if (node.report != nullptr && node.report->preempted()) return kPreempted;
  if (model == resolved::FLEX_START) {
    const bool due = node.now >= record.start_time() + record.offer().max_run_seconds();
    if (due || (gone && record.joined())) return kExpired;
  }
  if (!gone) return std::nullopt;
  if (record.maintenance_start() != 0 && node.now >= record.maintenance_start()) return kMaintained;
  if (model == resolved::SPOT) return kPreempted;
  // One that stops while it starts has failed, and must rest.
  if (node.machine == Presence::kStopped && !record.joined()) return std::nullopt;
  return node.remark.empty() ? kMachineLost : fmt::format("its machine is {}", node.remark);
}

std::optional<NodeStep> next_step(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  const slurm::NodeState* slurm = node.slurm;
  if (node.slot.held) return while_held(node);
  // slurmctld sets aside a static node whose name did not resolve at its start.
  if (slurm != nullptr && slurm->is("FUTURE") && node.slot.group->has_cloud()) return set_state("RESUME");
  if (!record.failure().empty()) return after_failure(node);
  if (record.expired()) return while_expired(node);
  if (slurm != nullptr && slurm->off()) return while_off(node, *slurm);

  if (record.asking()) {
    return node.rebuild == Rebuild::kNow ? NodeStep{Kind::kDelete, "an update rebuilds it"} : while_asking(node);
  }
  if ((record.has_offer() || record.joined()) && !record.identity().empty()) {
    if (const auto cause = cause_of_end(node)) return towards_end(node, *cause);
  }
  if (node.machine == Presence::kStopped && !record.identity().empty() && !record.joined()) {
    return NodeStep{Kind::kFail, "its machine stopped while starting"};
  }
  if (has_machine(node) && (node.machine != Presence::kRunning || record.identity().empty())) {
    return NodeStep{Kind::kDelete, kMachineLost};
  }
  if (node.rebuild == Rebuild::kNow) return NodeStep{Kind::kDelete, "an update rebuilds it"};
  if (slurm != nullptr) {
    const bool powering_up = slurm->is("POWERING_UP");
    if (powering_up && has_machine(node) && (record.joined() || !record.resumed()) && !came_early(node)) {
      return NodeStep{Kind::kDelete, "Slurm asked for a new one"};
    }
    // slurmctld learns of a static node's GPUs when it registers. A job that got it earlier could start no step.
    if (powering_up && !node.slot.dynamic && node.slot.shape().gpu_count() > 0 && !record.admitted()) {
      if (const Step down = keep_jobs_off(node, "its machine is starting")) return down;
    }
    // Slurm still counts on the machine that was here before, and on its jobs.
    const bool counted_on = slurm->has_jobs() || (!slurm->is("UNKNOWN") && !slurm->is("POWER_DOWN"));
    if (!record.admitted() && counted_on && !powering_up && !slurm->is("DOWN")) {
      if (node.scarcity && !has_machine(node)) return while_scarce(node);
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
  if (node.slurm == nullptr || node.record.lacks_credentials() || node.machine != Presence::kRunning ||
      !node.record.failure().empty())
    return false;
  if (node.record.joined()) return node.slurm->is("UNKNOWN") && agent_ready(node);
  return !node.record.admitted() || agent_ready(node);
}

int retry_delay_seconds(int failures) { return std::min(600, 10 << std::clamp(failures - 1, 0, 6)); }

}  // namespace hostler::steward
