#pragma once

#include <optional>
#include <string>

#include "steward/agent_hub.h"
#include "steward/node_plan.h"

// What to do next about one host: a pure function of what is wanted, what is seen, and the time.
// A host is never made or deleted, and its jobs are left to Slurm: the steward only keeps new ones away.
namespace hostler::steward {

struct HostView {
  // Its `machine` plays no part.
  NodeView node;
  Contact contact = Contact::kHeard;

  bool is_controller() const { return node.slot.role == rpc::CONTROLLER; }
  bool enrolled() const { return is_controller() || !node.record.identity().empty(); }
  bool in_phase(rpc::AgentReport::Phase phase) const { return node.report != nullptr && node.report->phase() == phase; }
  // Its agent measures anew for each of its orders, so a measurement is never older than the shape it is held to.
  bool measured() const { return node.report != nullptr && node.report->has_hardware(); }
};

struct HostStep {
  enum class Kind {
    kNoteSilence,
    kNoteReturn,
    // The reason is empty once the hardware is as the cluster has it.
    kNoteHardware,
    // Let its slurmd start.
    kAdmit,
    kJoin,
    kFail,
    // Forget the failure.
    kRetry,
    // The same, and its start-up scripts run again, as they now are.
    kRunScripts,
    kDrain,
    kResume,
  };
  Kind kind;
  std::string reason;
};

inline constexpr const char* kSilenceReason = "its agent does not answer";
inline constexpr const char* kScriptReason = "an update runs its start-up script again";

std::optional<HostStep> next_step(const HostView& host);
// Whether the next change will come from Slurm, which announces nothing, and soon.
bool needs_close_watch(const HostView& host);

}  // namespace hostler::steward
