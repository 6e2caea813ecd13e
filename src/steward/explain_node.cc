#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "spec/machines.h"
#include "spec/script_advice.h"
#include "steward/explain.h"
#include "steward/host_status.h"
#include "steward/node_status.h"

namespace hostler::steward {
namespace {

void explain_failure(const NodeFacts& facts, const std::string& cluster, rpc::Explanation& answer) {
  const rpc::Node& node = facts.node;
  answer.set_summary(fmt::format("{} failed: {}", node.name(), node.state_message()));
  if (facts.record.retry_time() != 0 && node.role() != rpc::CONTROLLER) {
    answer.add_details(fmt::format("It has failed {} in a row. At {} it {}.", counted(facts.record.failures(), "time"),
                                   format_time(facts.record.retry_time()),
                                   node.dynamic()    ? "returns to the pool"
                                   : node.enrolled() ? "is tried again"
                                                     : "is made again"));
  }
  answer.set_remedy(
      fmt::format("Mend the cause and deploy again, which tries at once. `hostler logs {} --node {}` shows more.",
                  cluster, node.name()) +
      script_advice(node.state_message()));
}

void explain_wait(const NodeFacts& facts, rpc::Explanation& answer) {
  const rpc::Node& node = facts.node;
  if (!node.capacity().empty()) {
    answer.set_summary(fmt::format("{} is {}.", node.name(), node.state_message()));
    answer.add_details(fmt::format("It has waited since {}. No boot limit runs meanwhile, and nothing is billed.",
                                   format_time(facts.record.create_time())));
    return;
  }
  answer.set_summary(fmt::format("{} has no machine, for there is {}.", node.name(), node.state_message()));
  const bool capped = node.state_message().find(" (") == std::string::npos;
  answer.add_details(capped ? "It can have one when another node of its set has gone."
                     : node.dynamic()
                         ? "It returns to the pool by itself, within five minutes, and a job then asks again."
                         : "hostler asks again by itself, at least every five minutes.");
  answer.set_remedy(
      capped ? "Raise a maxNodes under the node set's `capacity`, or add an entry."
      : node.state_message().find("is over a quota") != std::string::npos
          ? "Raise the quota, or add another way under the node set's `capacity`. A deploy asks again at once."
          : "Add another zone or way to buy under the node set's `capacity`. A deploy asks again at once.");
}

void explain_expiry(const rpc::Node& node, rpc::Explanation& answer) {
  answer.set_summary(
      fmt::format("{} has no machine: {}. It is bought again when a job waits for it.", node.name(), kExpired));
  answer.set_remedy("To keep it running without jobs, set renewFlexStart on its node set.");
}

// For a machine that hostler has nothing more to do to.
void explain_slurm_state(const rpc::Node& node, const std::string& cluster, rpc::Explanation& answer) {
  const slurm::NodeState slurm{{node.slurm_states().begin(), node.slurm_states().end()}, node.slurm_reason()};
  if (slurm.is("DRAIN") || slurm.is("DOWN") || slurm.is("FAIL")) {
    const bool prolog = slurm.reason.starts_with("Prolog") || slurm.reason.starts_with("Epilog");
    answer.set_summary(fmt::format("{} takes no new jobs: {}.", node.name(),
                                   slurm.reason.starts_with(kOurReason) ? "hostler took it out, and will bring it back"
                                   : prolog ? "a prolog or epilog script failed on it"
                                            : "an administrator or Slurm took it out, and hostler leaves it so"));
    if (slurm.reason.starts_with(kOurReason)) return;
    answer.set_remedy(fmt::format("{}To bring it back: hostler nodes resume {} {}",
                                  prolog ? "The node's `prolog` and `epilog` logs say why. " : "", cluster,
                                  node.name()));
  } else if (node.state() == rpc::Node::UNPROVISIONED) {
    answer.set_summary(node.name() + " is a dynamic node without a machine. It gets one when a job needs it.");
  } else {
    answer.set_summary(fmt::format("{} is in service{}.", node.name(),
                                   !has_role(node, rpc::COMPUTE) ? ""
                                   : slurm.has_jobs()            ? " and runs jobs"
                                                                 : " and idle"));
  }
}

}  // namespace

rpc::Explanation explain_node(const NodeFacts& facts, const std::string& cluster) {
  const rpc::Node& node = facts.node;
  rpc::Explanation answer;
  answer.set_subject(node.name());
  answer.set_state(rpc::Node::State_Name(node.state()));
  answer.set_slurm_reason(node.slurm_reason());
  answer.set_boot_log(!node.failure_output().empty() ? node.failure_output() : facts.script_log);
  if (explain_host(facts, cluster, answer)) return answer;
  if (node.state() == rpc::Node::FAILED) {
    explain_failure(facts, cluster, answer);
  } else if (node.awaits_capacity()) {
    explain_wait(facts, answer);
  } else if (node.state() == rpc::Node::UNPROVISIONED && node.state_message() == kExpired) {
    explain_expiry(node, answer);
  } else if (node.state() == rpc::Node::CREATING) {
    answer.set_summary(fmt::format("{} is starting: {}.", node.name(), node.state_message()));
  } else if (node.state() == rpc::Node::REPAIRING) {
    answer.set_summary(fmt::format("{} is out of service: {}", node.name(), node.state_message()));
  } else if (node.outdated()) {
    answer.set_summary(fmt::format("An update {} {}, which is {}.",
                                   node.state() == rpc::Node::DELETING ? "removes or rebuilds" : "has yet to reach",
                                   node.name(), node.state_message()));
    if (node.state_message() == kDraining)
      answer.set_remedy("`hostler deploy FILE --no-drain` does not wait for the jobs.");
  } else if (node.state() == rpc::Node::DELETING) {
    answer.set_summary(node.name() + " was powered down by Slurm, and its machine is being removed.");
  } else {
    explain_slurm_state(node, cluster, answer);
  }
  if (!node.fallback().empty()) {
    answer.add_details(fmt::format("It fell back to {}, because {}.", node.capacity(), node.fallback()));
  }
  if (node.state() != rpc::Node::FAILED && facts.record.failures() > 0 && node.role() != rpc::CONTROLLER) {
    answer.add_details(fmt::format("Its last {} failed: {}",
                                   facts.record.failures() == 1 ? "start" : counted(facts.record.failures(), "start"),
                                   facts.record.last_failure()));
    if (answer.boot_log().empty()) answer.set_boot_log(facts.record.failure_output());
  }
  return answer;
}

}  // namespace hostler::steward
