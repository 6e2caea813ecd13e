#include "steward/host_status.h"

#include <fmt/core.h>

#include "base/machine_layout.h"
#include "base/time.h"
#include "hardware/shape.h"
#include "steward/node_status.h"

namespace hostler::steward {
namespace {

using Report = rpc::AgentReport;

struct Standing {
  rpc::Node::State state;
  std::string message;
  // It is on its way to what the file says, and `deploy` waits for it.
  bool outdated = false;
};

std::string activity(const HostView& host) {
  const NodeView& node = host.node;
  if (node.report == nullptr) return "waiting for its agent";
  if (!host.in_phase(Report::READY)) return node.report->message();
  if (node.slurm == nullptr) return "waiting for Slurm";
  return node.record.admitted() ? "registering with Slurm" : "measuring its hardware";
}

// What a host in service has yet to go through.
std::string pending_change(const HostView& host) {
  const NodeView& node = host.node;
  if (node.rebuild == Rebuild::kHalted) return "not running its new start-up script, which failed on another host";
  if (node.rebuild != Rebuild::kNone) {
    return node.slurm != nullptr && node.slurm->has_jobs() ? kDraining : "waiting to run its new start-up script";
  }
  if (node.report == nullptr) return "taking up its orders";
  if (!node.slot.computes()) return {};
  const bool back = node.slurm != nullptr && node.record.admitted() && !node.slurm->is("UNKNOWN") &&
                    !node.slurm->reason.starts_with(kOurReason);
  return back ? "" : activity(host);
}

// Of a held host, which may only be waiting for its new shape.
bool leaves(const MachineSlot& slot, const resolved::Cluster& cluster) {
  return slot.role == rpc::COMPUTE && std::ranges::none_of(cluster.node_sets(), [&](const resolved::MachineGroup& set) {
           return std::ranges::count(set.hosts(), slot.name, &resolved::Host::name) > 0;
         });
}

Standing standing_of(const HostView& host, const resolved::Cluster& cluster) {
  const NodeView& node = host.node;
  const rpc::MachineRecord& record = node.record;
  // One that is also the controller or takes logins goes on with that while it cannot compute.
  const bool only_computes = node.slot.role == rpc::COMPUTE;
  if (!host.enrolled()) return {rpc::Node::CREATING, "waiting to be installed"};
  if (record.silent_since() != 0) {
    return {rpc::Node::REPAIRING, fmt::format("no word from its agent since {}", format_time(record.silent_since()))};
  }
  if (node.slot.held) return {leaves(node.slot, cluster) ? rpc::Node::DELETING : rpc::Node::ACTIVE, kDraining, true};
  if (!record.hardware_change().empty()) {
    return {only_computes ? rpc::Node::REPAIRING : rpc::Node::ACTIVE,
            host.measured() ? record.hardware_change() : "measuring its hardware", !host.measured()};
  }
  if (!record.failure().empty()) {
    return node.now < record.retry_time() ? Standing{rpc::Node::FAILED, record.failure()}
                                          : Standing{rpc::Node::CREATING, "about to try again"};
  }
  if (host.in_phase(Report::FAILED)) {
    return {host.is_controller() ? rpc::Node::FAILED : rpc::Node::REPAIRING, node.report->message()};
  }
  // Under a reason of ours, it is about to register with its new shape.
  if (node.slurm != nullptr && node.slurm->is("INVALID_REG") && !node.slurm->is("UNKNOWN") &&
      !node.slurm->reason.starts_with(kOurReason) && host.in_phase(Report::READY) && host.measured()) {
    return {rpc::Node::FAILED, "Slurm refused it: " + node.slurm->reason};
  }
  if (!record.joined()) return {rpc::Node::CREATING, activity(host)};
  if (node.report != nullptr && !host.in_phase(Report::READY)) return {rpc::Node::REPAIRING, activity(host)};
  if (node.slurm != nullptr && node.slurm->is("NOT_RESPONDING")) {
    return {only_computes ? rpc::Node::REPAIRING : rpc::Node::ACTIVE, "Slurm has yet to hear from its slurmd", true};
  }
  const std::string pending = pending_change(host);
  return {rpc::Node::ACTIVE, pending, !pending.empty()};
}

void explain_silence(const NodeFacts& facts, rpc::Explanation& answer) {
  const rpc::Node& node = facts.node;
  answer.set_summary(fmt::format("{} is unreachable: {}.", node.name(), node.state_message()));
  if (has_role(node, rpc::COMPUTE)) {
    answer.add_details("It gets no new jobs. Those that it has go on, unless Slurm too stops hearing from it.");
  }
  answer.set_remedy(fmt::format(
      "See that it is on, that hostler's agent runs there, and that it reaches the controller's port {}. It then "
      "returns by itself.\nIf it was reinstalled, deploy again. If it is gone for good, take it out of the file.",
      layout::kAgentHubPort));
}

}  // namespace

rpc::Node describe_host(const HostView& host, const resolved::Cluster& cluster) {
  const NodeView& node = host.node;
  rpc::Node status = describe_node(node);
  if (node.slot.also_login != nullptr) status.add_other_roles(rpc::LOGIN);
  if (node.slot.also_compute != nullptr) status.add_other_roles(rpc::COMPUTE);
  if (node.slot.computes()) status.set_node_set(node.slot.node_set()->id());
  status.set_hardware(describe_hardware(node.slot.shape()));
  status.set_hardware_change(node.record.hardware_change());
  status.set_enrolled(host.enrolled());
  status.set_unreachable(!host.enrolled() || node.record.silent_since() != 0);

  const Standing standing = standing_of(host, cluster);
  status.set_state(standing.state);
  status.set_state_message(standing.message);
  status.set_outdated(standing.outdated);
  status.clear_failure_output();
  if (standing.state == rpc::Node::FAILED && !node.record.failure().empty()) {
    status.set_failure_output(node.record.failure_output());
  } else if (host.in_phase(Report::FAILED) && !status.unreachable()) {
    status.set_failure_output(node.report->output());
  }
  return status;
}

bool explain_host(const NodeFacts& facts, const std::string& cluster, rpc::Explanation& answer) {
  const rpc::Node& node = facts.node;
  if (node.hardware().empty()) return false;
  if (!node.enrolled()) {
    answer.set_summary(node.name() + " is in the cluster file, and hostler has not been installed on it.");
    answer.set_remedy("Unless a deploy is under way, deploy again once SSH reaches it.");
  } else if (node.unreachable()) {
    explain_silence(facts, answer);
  } else if (!node.hardware_change().empty() && !node.outdated()) {
    answer.set_summary(fmt::format("{} takes no new jobs, because {}.", node.name(), node.hardware_change()));
    answer.add_details(fmt::format("The cluster {} has it as {}.", cluster, node.hardware()));
    answer.set_remedy(
        "Mend the host, and it returns by itself. To use it as it now is, deploy the file again: the plan offers its "
        "new shape.");
  } else if (node.state_message() == kDraining) {
    answer.set_summary(fmt::format("An update waits for the jobs on {} to end, and it gets no new ones.", node.name()));
    answer.set_remedy("`hostler deploy FILE --no-drain` does not wait for the jobs.");
  } else {
    return false;
  }
  return true;
}

}  // namespace hostler::steward
