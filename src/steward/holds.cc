#include "steward/holds.h"

#include <map>
#include <set>

#include "base/json.h"
#include "spec/machines.h"

namespace hostler::steward {
namespace {

std::vector<MachineSlot> leaving_slots(const resolved::Cluster& active, const resolved::Cluster& wanted) {
  std::map<std::string, const resolved::Shape*> shapes;
  for (const MachineSlot& slot : machine_slots(wanted)) {
    if (slot.computes()) shapes[slot.name] = &slot.shape();
  }
  std::vector<MachineSlot> slots = machine_slots(active);
  std::erase_if(slots, [&](const MachineSlot& slot) {
    const auto found = shapes.find(slot.name);
    return !slot.computes() || (found != shapes.end() && same_message(*found->second, slot.shape()));
  });
  return slots;
}

}  // namespace

Strings leaving_nodes(const resolved::Cluster& active, const resolved::Cluster& wanted) {
  Strings names;
  for (const MachineSlot& slot : leaving_slots(active, wanted)) names.push_back(slot.name);
  return names;
}

Strings leaving_partitions(const resolved::Cluster& active, const resolved::Cluster& wanted) {
  Strings ids(active.held_partitions().begin(), active.held_partitions().end());
  for (const auto& partition : active.partitions()) ids.push_back(partition.id());
  for (const auto& partition : wanted.partitions()) std::erase(ids, partition.id());
  return ids;
}

resolved::Cluster with_holds(const resolved::Cluster& active, resolved::Cluster wanted, const rpc::JobList& jobs) {
  if (wanted.no_drain()) return wanted;
  std::set<std::string> busy_nodes;
  std::set<std::string> busy_partitions;
  for (const rpc::Job& job : jobs.jobs()) {
    if (!job.running()) continue;
    busy_nodes.insert(job.nodes().begin(), job.nodes().end());
    busy_partitions.insert(job.partitions().begin(), job.partitions().end());
  }
  for (const std::string& id : leaving_partitions(active, wanted)) {
    if (busy_partitions.contains(id)) wanted.add_held_partitions(id);
  }
  const resolved::MachineGroup* last_group = nullptr;
  for (const MachineSlot& slot : leaving_slots(active, wanted)) {
    if (!busy_nodes.contains(slot.name)) continue;
    const resolved::MachineGroup* set = slot.node_set();
    if (std::exchange(last_group, set) != set) *wanted.add_held_nodes()->mutable_group() = *set;
    wanted.mutable_held_nodes()->rbegin()->add_names(slot.name);
  }
  return wanted;
}

}  // namespace hostler::steward
