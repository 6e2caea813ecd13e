#include "steward/host_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "hardware/shape.h"
#include "slurm/config.h"

namespace hostler::steward {
namespace {

using Kind = HostStep::Kind;
using Step = std::optional<HostStep>;
using Report = rpc::AgentReport;

std::string measured_change(const NodeView& node) {
  const resolved::Shape& known = node.slot.shape();
  if (known.gpu_count() > 0 && !node.report->gpu_fault().empty()) {
    return "its GPUs cannot be listed: " + node.report->gpu_fault();
  }
  const std::string change = hardware_change(known, node.report->hardware());
  return change.empty() ? change : "its hardware has changed: " + change;
}

Step note_hardware(const HostView& host) {
  const NodeView& node = host.node;
  if (node.slot.computes() && (!host.measured() || node.slot.held)) return std::nullopt;
  std::string change = node.slot.computes() ? printable(measured_change(node)) : "";
  if (change == node.record.hardware_change()) return std::nullopt;
  return HostStep{Kind::kNoteHardware, std::move(change)};
}

// Slurm drains a node that registers with too little, and leaves it so after it has registered with enough.
bool drained_for_its_shape(const slurm::NodeState& slurm) {
  return slurm.reason.starts_with("Low ") || slurm.reason.starts_with("gres/");
}

// Any other reason is a person's, or a failed prolog's, and stays.
bool may_change_reason(const slurm::NodeState& slurm) {
  return slurm.reason.empty() || slurm.reason.starts_with(kOurReason) || slurm.reason == "Not responding" ||
         drained_for_its_shape(slurm);
}

Step keep_jobs_away(const NodeView& node, std::string_view cause) {
  std::string reason = one_line_reason(cause);
  if (node.slurm == nullptr || !may_change_reason(*node.slurm)) return std::nullopt;
  if (node.slurm->is("DRAIN") && node.slurm->reason == reason) return std::nullopt;
  return HostStep{Kind::kDrain, std::move(reason)};
}

bool has_jobs(const NodeView& node) { return node.slurm != nullptr && node.slurm->has_jobs(); }

// The agent itself starts a daemon again and again.
bool failed_before_daemons(const HostView& host) {
  return host.in_phase(Report::FAILED) && host.node.report->daemon().empty();
}

bool is_up(const HostView& host) {
  const NodeView& node = host.node;
  if (!host.in_phase(Report::READY)) return false;
  if (!node.slot.computes()) return true;
  return node.record.admitted() && node.slurm != nullptr && !node.slurm->is("UNKNOWN") &&
         !node.slurm->is("NOT_RESPONDING") && !node.slurm->is("INVALID_REG");
}

Step after_failure(const HostView& host) {
  const NodeView& node = host.node;
  if (is_up(host)) return HostStep{Kind::kRetry};
  if (Step drain = keep_jobs_away(node, node.record.failure())) return drain;
  if (node.now < node.record.retry_time() || node.report == nullptr) return std::nullopt;
  return HostStep{failed_before_daemons(host) && !has_jobs(node) ? Kind::kRunScripts : Kind::kRetry};
}

Step towards_new_scripts(const HostView& host) {
  const NodeView& node = host.node;
  HostStep run{Kind::kRunScripts};
  if (node.rebuild == Rebuild::kNow) return run;
  if (node.slot.computes()) {
    // A controller that has failed may need this very script before Slurm can run.
    if (node.slurm == nullptr) return host.is_controller() && host.in_phase(Report::FAILED) ? Step(run) : std::nullopt;
    if (!node.slurm->is("DRAIN") && may_change_reason(*node.slurm)) return keep_jobs_away(node, kScriptReason);
    if (has_jobs(node) || node.slurm->is("UNKNOWN")) return std::nullopt;
  }
  return node.rebuild == Rebuild::kWhenIdle ? Step(run) : std::nullopt;
}

Step while_joining(const HostView& host) {
  const NodeView& node = host.node;
  if (is_up(host)) return HostStep{Kind::kJoin};
  // The controller does not rest after a failure: all else waits for it.
  if (host.is_controller()) return std::nullopt;
  if (host.in_phase(Report::FAILED)) return HostStep{Kind::kFail, node.report->message()};
  // While Slurm is away, the wait is not the host's fault.
  if (node.slot.computes() && node.slurm == nullptr) return std::nullopt;
  const bool ready = host.in_phase(Report::READY);
  if (ready && node.record.admitted() && node.slurm != nullptr && node.slurm->is("INVALID_REG")) {
    return HostStep{Kind::kFail, "Slurm refused it" + (drained_for_its_shape(*node.slurm) ? ": " + node.slurm->reason
                                                                                          : "; see slurmctld's log")};
  }
  int limit = 0;
  for (const resolved::MachineGroup* group : node.slot.groups()) limit += slurm::boot_limit_seconds(*group);
  if (node.now <= std::max(node.record.create_time(), node.record.retry_time()) + limit) return std::nullopt;
  const std::string stage = node.report == nullptr   ? "its agent never took its orders"
                            : !ready                 ? "still " + node.report->message()
                            : node.record.admitted() ? "slurmd never registered"
                                                     : "its hardware was never measured";
  return HostStep{Kind::kFail, fmt::format("not up after {}: {}", format_duration(limit), stage)};
}

Step in_service(const HostView& host) {
  const NodeView& node = host.node;
  // As when a script fails after a reboot.
  if (failed_before_daemons(host) && !host.is_controller()) return HostStep{Kind::kFail, node.report->message()};
  if (node.slurm == nullptr || !host.in_phase(Report::READY) || !host.measured()) return std::nullopt;
  const slurm::NodeState& slurm = *node.slurm;
  const bool ours = slurm.reason.starts_with(kOurReason) || drained_for_its_shape(slurm);
  if (ours && !slurm.is("INVALID_REG") && (slurm.is("DRAIN") || slurm.is("DOWN"))) return HostStep{Kind::kResume};
  return std::nullopt;
}

}  // namespace

std::optional<HostStep> next_step(const HostView& host) {
  const NodeView& node = host.node;
  const rpc::MachineRecord& record = node.record;
  if (!host.enrolled()) return std::nullopt;
  const bool was_silent = record.silent_since() != 0;
  if (host.contact == Contact::kSilent && !was_silent) return HostStep{Kind::kNoteSilence};
  if (host.contact == Contact::kHeard && was_silent) return HostStep{Kind::kNoteReturn};
  if (was_silent) return keep_jobs_away(node, kSilenceReason);
  if (host.contact == Contact::kAwaited) return std::nullopt;

  if (Step note = note_hardware(host)) return note;
  if (node.slot.held) return std::nullopt;
  const bool has_new_scripts = node.rebuild != Rebuild::kNone && node.rebuild != Rebuild::kHalted;
  if (!record.hardware_change().empty()) {
    if (Step drain = keep_jobs_away(node, record.hardware_change())) return drain;
    return has_new_scripts && !has_jobs(node) ? Step(HostStep{Kind::kRunScripts}) : std::nullopt;
  }
  if (!record.failure().empty()) return after_failure(host);
  if (node.slot.computes() && !record.admitted() && node.slurm != nullptr && host.measured()) {
    return HostStep{Kind::kAdmit};
  }
  if (has_new_scripts) return towards_new_scripts(host);
  return record.joined() ? in_service(host) : while_joining(host);
}

bool needs_close_watch(const HostView& host) {
  const NodeView& node = host.node;
  const bool well = host.contact == Contact::kHeard && node.record.failure().empty() &&
                    node.record.hardware_change().empty() && host.in_phase(Report::READY);
  return well && node.slurm != nullptr && node.record.admitted() && node.slurm->is("UNKNOWN") &&
         !node.slurm->is("NOT_RESPONDING");
}

}  // namespace hostler::steward
