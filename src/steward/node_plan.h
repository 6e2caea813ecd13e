#pragma once

#include <optional>
#include <string>

#include "proto/steward.pb.h"
#include "slurm/nodes.h"
#include "spec/machines.h"
#include "steward/market.h"

// What to do next about one login or compute node: a pure function of what is wanted, what is seen, and the time.
namespace hostler::steward {

// Marks a reason in Slurm as the steward's. Nodes with any other were taken out by a person.
inline constexpr std::string_view kOurReason = "hostler: ";

std::string our_reason(std::string_view cause);
std::string one_line_reason(std::string_view cause);
inline constexpr const char* kUpdateReason = "an update removes or rebuilds it";

// What an update has in store for a node's machine.
enum class Rebuild {
  kNone,
  // Drain it, then replace it.
  kWhenIdle,
  // Drain it, and replace it once another machine has shown that the new revision comes up.
  kAfterTrial,
  // The new revision failed to come up, so the old machine stays in service.
  kHalted,
  kNow,
};

// The last two are of a request in the provider's queue.
enum class Presence { kAbsent, kStopped, kRunning, kQueued, kRefused };

struct NodeView {
  const MachineSlot& slot;
  const rpc::MachineRecord& record;
  Presence machine = Presence::kAbsent;
  // Null until the agent has reported on its present orders.
  const rpc::AgentReport* report = nullptr;
  // Null for a login node, and while Slurm does not answer.
  const slurm::NodeState* slurm = nullptr;
  Rebuild rebuild = Rebuild::kNone;
  int slurm_suspend_seconds = 0;
  int64_t now = 0;
  // The provider's word on a machine that is not running, or what keeps its credentials from it.
  std::string remark;
  // Set while no new machine is to be had for its group.
  std::optional<Scarcity> scarcity;
  // It has expired, and a job waits for it.
  bool in_demand = false;
  // When the cluster last had to wait for its storage, which is not the node's fault.
  int64_t storage_wait_time = 0;
};

struct NodeStep {
  enum class Kind {
    kCreate,
    kDelete,
    // Let its slurmd start.
    kAdmit,
    kJoin,
    kFail,
    // Forget the failure.
    kRetry,
    // scontrol update
    kSetState,
    // The provider has made the machine at last, or has turned the request down.
    kArrive,
    kRefuse,
    // Delete it, and do not buy it again until kRenew.
    kExpire,
    kRenew,
    // Slurm began to power the node up after its machine was asked for.
    kNoteResume,
  };
  Kind kind;
  // Why: for an event, or as Slurm's reason.
  std::string reason;
  std::string slurm_state;
};

inline constexpr const char* kMachineLost = "its machine was lost";
inline constexpr const char* kPreempted = "its machine was preempted";
inline constexpr const char* kMaintained = "its machine was stopped for host maintenance";
inline constexpr const char* kExpired = "its Flex-start time is up";
inline constexpr const char* kNoCapacity = "no capacity";

// Of a machine that has an identity. Nothing while it stays.
std::optional<std::string> cause_of_end(const NodeView& node);

std::optional<NodeStep> next_step(const NodeView& node);

// Whether the next change will come from Slurm or the clock, which announce nothing, and soon.
bool needs_close_watch(const NodeView& node);

// How long a node rests after so many failures in a row.
int retry_delay_seconds(int failures);

}  // namespace hostler::steward
