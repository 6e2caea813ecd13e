#include "steward/places/tree.h"

#include <fmt/core.h>

#include "slurm/config.h"
#include "spec/hostlist.h"
#include "steward/daemons.h"

namespace hostler::steward {

const resolved::Place& place_of(const MachineSlot& slot, const rpc::MachineRecord& record) {
  return slot.host != nullptr ? slot.host->place() : record.place();
}

bool same_sub_block(const resolved::Place& one, const resolved::Place& other) {
  return one.block() == other.block() && one.sub_block() == other.sub_block();
}

slurm::Places places_in(const rpc::SlurmTopology& tree) {
  slurm::Places places;
  for (const rpc::SlurmTopology::Leaf& leaf : tree.leaves()) {
    for (const std::string& node : expand_hostlist(leaf.hostlist())) places[node] = leaf.place();
  }
  return places;
}

void set_leaves(const std::vector<MachineSlot>& slots, const slurm::Places& places, rpc::SlurmTopology& tree) {
  std::map<std::pair<std::string, std::string>, Strings> members;
  for (const MachineSlot& slot : slots) {
    const auto found = places.find(slot.name);
    if (!slot.computes() || found == places.end() || found->second.block().empty()) continue;
    members[{found->second.block(), found->second.sub_block()}].push_back(slot.name);
  }
  tree.clear_leaves();
  for (const auto& [ids, nodes] : members) {
    rpc::SlurmTopology::Leaf& leaf = *tree.add_leaves();
    leaf.mutable_place()->set_block(ids.first);
    leaf.mutable_place()->set_sub_block(ids.second);
    leaf.set_hostlist(compress_hostlist(nodes));
  }
}

Strings node_names(const std::vector<MachineSlot>& slots) {
  Strings names;
  for (const MachineSlot& slot : slots) {
    if (slot.computes()) names.push_back(slot.name);
  }
  return names;
}

std::string topology_version(const MachineSlot& slot, const rpc::MachineRecord& record) {
  if (record.has_topology())
    return fmt::format(".{}.{}", record.topology().slurm_revision(), record.topology().restarts());
  if (slot.role != rpc::COMPUTE || !record.admitted() || record.place().block().empty()) return {};
  return fmt::format(".{}/{}", record.place().block(), record.place().sub_block());
}

void add_topology(const std::vector<MachineSlot>& slots, const std::string& all_nodes, const MachineSlot& slot,
                  const rpc::MachineRecord& record, rpc::Orders& orders) {
  const std::string path = fmt::format("{}/topology.conf", slurm::kConfigFolder);
  if (slot.role != rpc::CONTROLLER) {
    // It comes with slurmd, so that learning the place costs a new machine no further orders.
    if (slot.computes() && record.admitted())
      add_file(orders, path, slurm::own_topology_conf(slot, place_of(slot, record), all_nodes), 0644);
    return;
  }
  add_file(orders, path, slurm::topology_conf(slots, places_in(record.topology())), 0644);
  const auto slurmctld = std::ranges::find(*orders.mutable_daemons(), "slurmctld", &rpc::Daemon::name);
  if (slurmctld != orders.mutable_daemons()->end() && record.topology().restarts() > 0)
    slurmctld->set_revision(fmt::format("{}.{}", slurmctld->revision(), record.topology().restarts()));
}

}  // namespace hostler::steward
