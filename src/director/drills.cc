#include "director/drills.h"

#include <fmt/core.h>

#include <set>

#include "providers/local/folders.h"
#include "providers/local/holder_client.h"
#include "spec/defaults.h"
#include "spec/hostlist.h"
#include "spec/machines.h"

namespace hostler::director {
namespace {

constexpr int64_t kDefaultNoticeSeconds = 300;
constexpr int64_t kLongestNoticeSeconds = 30 * 86400;

[[noreturn]] void refuse(const std::string& message, const std::string& hint = {}) {
  throw Error(ErrorKind::kInvalid, message, hint);
}

Strings node_set_ids(const resolved::Cluster& cluster) {
  Strings ids;
  for (const resolved::MachineGroup& set : cluster.node_sets()) ids.push_back(set.id());
  return ids;
}

void require_fit(rpc::Drill::Kind kind, const MachineSlot& slot) {
  if (kind == rpc::Drill::CRASH || kind == rpc::Drill::CLEAR) return;
  if (!slot.computes()) refuse(slot.name + " is no compute node, so only `crash` can befall it");
  if (kind != rpc::Drill::GPU_ECC && kind != rpc::Drill::GPU_LOST) return;
  if (slot.shape().discovered()) refuse(slot.name + " has this machine's real hardware, which no drill touches");
  if (slot.shape().gpu_count() == 0) refuse(slot.name + " has no GPU");
}

Strings machines_named(const std::string& target, rpc::Drill::Kind kind, const resolved::Cluster& cluster) {
  const std::vector<MachineSlot> slots = machine_slots(cluster);
  std::map<std::string, const MachineSlot*> by_name;
  for (const MachineSlot& slot : slots) by_name[slot.name] = &slot;
  Strings machines;
  std::set<std::string> seen;
  for (const std::string& listed : expand_hostlist(target)) {
    const std::string name(trim(listed));
    auto found = by_name.find(name);
    if (found == by_name.end())
      found = by_name.find(name == "login" ? login_name(cluster, 0) : cluster.name() + "-" + name);
    if (found == by_name.end()) {
      const bool is_set = std::ranges::count(cluster.node_sets(), name, &resolved::MachineGroup::id) > 0;
      throw Error(ErrorKind::kNotFound,
                  fmt::format("{} has no node {}{}", cluster.name(), kind == rpc::Drill::CLEAR ? "or node set " : "",
                              quote(name)),
                  is_set ? fmt::format("That is a node set. Name its nodes, as in {0}-0 or '{0}-[0-3]'.", name)
                         : fmt::format("`hostler nodes {}` lists them.", cluster.name()));
    }
    require_fit(kind, *found->second);
    if (seen.insert(found->first).second) machines.push_back(found->first);
  }
  return machines;
}

int64_t notice_of(const rpc::Drill& drill) {
  if (!drill.has_notice()) return kDefaultNoticeSeconds;
  if (drill.kind() != rpc::Drill::MAINTENANCE) refuse("only `maintenance` takes a time");
  if (drill.notice().seconds() < 1 || drill.notice().seconds() > kLongestNoticeSeconds)
    refuse("maintenance is announced from 1 second to 30 days ahead");
  return drill.notice().seconds();
}

}  // namespace

rpc::DrillOrder order_for(const rpc::Drill& drill, const resolved::Cluster& cluster) {
  if (cluster.provider() != kLocalProvider) {
    refuse(fmt::format("drills are for local clusters, and {} runs on the provider {}", cluster.name(),
                       cluster.provider()),
           "Rehearse on a copy: hostler deploy FILE --provider local --name NAME");
  }
  if (drill.kind() == rpc::Drill::KIND_UNSPECIFIED || !rpc::Drill::Kind_IsValid(drill.kind()))
    refuse("kind is required: CRASH, GPU_ECC, GPU_LOST, PREEMPT, MAINTENANCE, STOCKOUT or CLEAR");
  const std::string target = lower(trim(drill.target()));
  if (target.empty()) refuse("target is required");

  rpc::DrillOrder order;
  order.set_kind(drill.kind());
  order.set_notice_seconds(notice_of(drill));
  const Strings sets = node_set_ids(cluster);
  const bool is_set = std::ranges::count(sets, target) > 0;
  if (drill.kind() == rpc::Drill::STOCKOUT) {
    if (!is_set) {
      throw Error(ErrorKind::kNotFound, fmt::format("{} has no node set {}", cluster.name(), quote(target)),
                  sets.empty() ? "" : fmt::format("It has {}.", join(sets, ", ")));
    }
    order.add_node_sets(target);
  } else if (drill.kind() == rpc::Drill::CLEAR && target == cluster.name()) {
    order.set_everything(true);
  } else if (drill.kind() == rpc::Drill::CLEAR && is_set) {
    order.add_node_sets(target);
    for (const MachineSlot& slot : machine_slots(cluster)) {
      if (slot.computes() && slot.group->id() == target) order.add_machines(slot.name);
    }
  } else {
    for (const std::string& name : machines_named(target, drill.kind(), cluster)) order.add_machines(name);
  }
  return order;
}

rpc::DrillReply run_drill(const rpc::DrillOrder& order, const resolved::Cluster& cluster, const ProviderSite& site) {
  return local::HolderClient(local::director_view(site.home, cluster.uid()).fleet_socket()).run_drill(order);
}

}  // namespace hostler::director
