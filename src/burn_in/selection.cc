#include "burn_in/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "spec/hostlist.h"
#include "spec/machines.h"

namespace hostler::burn_in {
namespace {

using api::CheckedNode;

[[noreturn]] void refuse(const std::string& what, const std::string& given, const Strings& known,
                         const std::string& advice) {
  const auto meant = closest(given, known);
  throw Error(ErrorKind::kInvalid, fmt::format("there is no {} {}", what, quote(given)),
              meant ? fmt::format("Did you mean {}?", *meant) : advice);
}

std::vector<const resolved::Partition*> chosen_partitions(const resolved::Cluster& cluster, const std::string& given) {
  std::vector<const resolved::Partition*> chosen;
  Strings ids;
  for (const resolved::Partition& partition : cluster.partitions()) {
    ids.push_back(partition.id());
    if (partition.id() == given) return {&partition};
    if (given.empty() || lower(partition.id()) == lower(trim(given))) chosen.push_back(&partition);
  }
  if (!given.empty() && chosen.empty()) refuse("partition", given, ids, "The cluster has " + join(ids, ", ") + ".");
  std::ranges::stable_partition(chosen, [&](const auto* one) { return one->id() == cluster.default_partition(); });
  return chosen;
}

std::set<std::string> named_nodes(const std::string& cluster, const std::vector<MachineSlot>& slots,
                                  const Strings& hostlists) {
  std::map<std::string, std::string> by_spelling;
  Strings spellings;
  for (const MachineSlot& slot : slots) {
    by_spelling[lower(slot.name)] = slot.name;
    spellings.push_back(slot.name);
    if (!slot.name.starts_with(cluster + "-")) continue;
    spellings.push_back(slot.name.substr(cluster.size() + 1));
    by_spelling.emplace(lower(spellings.back()), slot.name);
  }
  std::set<std::string> names;
  for (const std::string& hostlist : hostlists) {
    const Strings given = expand_hostlist(replace_all(hostlist, " ", ""));
    if (given.empty()) throw Error(ErrorKind::kInvalid, "--nodes names no node");
    for (const std::string& name : given) {
      const auto found = by_spelling.find(lower(name));
      if (found == by_spelling.end()) refuse("compute node", name, spellings, "See `hostler nodes " + cluster + "`.");
      names.insert(found->second);
    }
  }
  return names;
}

Candidate candidate_of(const MachineSlot& slot) {
  const resolved::Shape& shape = slot.shape();
  // Hosts have no machine type, and their node set is the user's word that they are alike.
  const std::string& type = slot.host != nullptr ? slot.node_set()->id() : slot.node_set()->machine_type();
  return {slot.name, fmt::format("{} {} {}", type, shape.gpu_type(), shape.gpu_count()), shape.gpu_count()};
}

CheckedNode verdict(const rpc::Node& node, CheckedNode::Verdict verdict, const std::string& message) {
  CheckedNode checked;
  checked.set_name(node.name());
  checked.set_verdict(verdict);
  checked.set_message(message);
  return checked;
}

}  // namespace

std::vector<Share> choose_nodes(const resolved::Cluster& cluster, const std::string& partition,
                                const Strings& hostlists) {
  std::vector<MachineSlot> left = machine_slots(cluster);
  std::erase_if(left, [](const MachineSlot& slot) { return !slot.computes(); });
  if (!hostlists.empty()) {
    const std::set<std::string> named = named_nodes(cluster.name(), left, hostlists);
    std::erase_if(left, [&](const MachineSlot& slot) { return !named.contains(slot.name); });
  }
  std::vector<Share> shares;
  const auto take = [&](const std::string& id, const auto& belongs) {
    Share share{id};
    for (const MachineSlot& slot : left) {
      if (belongs(slot)) share.nodes.push_back(candidate_of(slot));
    }
    std::erase_if(left, belongs);
    if (!share.nodes.empty()) shares.push_back(std::move(share));
  };
  for (const resolved::Partition* one : chosen_partitions(cluster, partition))
    take(one->id(), [&](const MachineSlot& slot) { return in_partition(slot, *one); });
  if (partition.empty()) take("", [](const MachineSlot&) { return true; });
  if (!hostlists.empty() && !left.empty())
    throw Error(ErrorKind::kInvalid, fmt::format("{} is not in partition {}", left.front().name, partition));
  return shares;
}

std::string health_finding(const rpc::Node& node) {
  Strings failures;
  for (const rpc::CheckResult& check : node.checks()) {
    if (check.outcome() == rpc::CheckResult::FAILED) failures.push_back(check.name() + ": " + check.message());
  }
  if (!failures.empty()) return replace_all(join(failures, "; "), "\n", " ");
  if (!node.hardware_change().empty()) return "its hardware has changed: " + node.hardware_change();
  if (node.unreachable() && node.enrolled()) return "its agent does not answer";
  const bool bad = node.health() == rpc::Node::UNHEALTHY || node.state() == rpc::Node::FAILED ||
                   node.state() == rpc::Node::REPAIRING;
  if (!bad) return {};
  return node.state_message().empty() ? "it is out of service" : replace_all(node.state_message(), "\n", " ");
}

std::optional<CheckedNode> set_aside(const rpc::Node& node, const slurm::NodeState* slurm, bool may_start) {
  const auto skip = [&](const std::string& why) { return verdict(node, CheckedNode::SKIPPED, why); };
  if (const std::string finding = health_finding(node); !finding.empty())
    return verdict(node, CheckedNode::UNHEALTHY, finding);
  if (node.awaits_capacity()) return skip("no machine is to be had for it");
  if (node.state() == rpc::Node::CREATING) return skip("it is being made");
  if (node.state() == rpc::Node::DELETING) return skip("it is being removed");
  if (slurm == nullptr || slurm->is("FUTURE")) return skip("Slurm does not know it yet");
  if (slurm->is("DRAIN") || slurm->is("FAIL")) return skip("it is drained: " + slurm->reason);
  if (slurm->is("DOWN")) return verdict(node, CheckedNode::UNHEALTHY, "it is down in Slurm: " + slurm->reason);
  if (slurm->has_jobs()) return skip("it runs a job");
  if (slurm->is("RESERVED") || slurm->is("MAINTENANCE")) return skip("a reservation in Slurm holds it");
  if (node.state() == rpc::Node::UNPROVISIONED || slurm->off() || slurm->is("POWER_DOWN"))
    return may_start ? std::nullopt : std::optional(skip("it has no machine; --start makes one"));
  if (slurm->is("NOT_RESPONDING")) return verdict(node, CheckedNode::UNHEALTHY, "it does not answer Slurm");
  return std::nullopt;
}

}  // namespace hostler::burn_in
