#pragma once

#include <optional>
#include <string>

#include "steward/node_plan.h"

// What to do about a node that is unwell: a pure function of what is seen, what its node set allows, and the time.
namespace hostler::steward {

struct Ailment {
  std::string check;
  std::string message;
};

struct RepairView {
  const NodeView& node;
  // Why its physical host takes no jobs. Empty if it does.
  std::string bad_host;
  // Fewer of its node set's nodes are being mended than may be.
  bool has_turn = true;
  // The end of the pause that failed replacements have earned.
  int64_t replace_time = 0;
};

enum class RepairStep {
  kNone,
  // Record the ailment, which is new.
  kNote,
  kDrain,
  // Requeue its batch jobs.
  kEvict,
  // Its last jobs do not end when they are killed.
  kSetDown,
  kRestart,
  kReboot,
  kReplace,
  // What was tried has not helped.
  kSettle,
  // A dynamic node that is ill from the start fails as one that does not come up.
  kGiveUp,
  kMended,
  // The machine has gone, and no other takes its place.
  kForget,
};

struct RepairPlan {
  RepairStep step = RepairStep::kNone;
  // The node's ordinary steps must wait.
  bool holds = false;
  std::optional<Ailment> ailment;
  // What is being done or waited for, such as "rebooting it". Empty unless the node is out of service for a repair.
  std::string activity;
};

RepairPlan plan_repair(const RepairView& view);

// Whether it has a machine that runs, and that nothing else has a claim on.
bool has_settled_machine(const NodeView& node);

// Whether a node that fails this check has its running jobs requeued.
bool ends_jobs(const std::string& check);

// How many of a node set's nodes may be mended at once.
int repair_ration(int nodes);
// After so many replacements have failed too.
int replacement_pause_seconds(int failures);

}  // namespace hostler::steward
