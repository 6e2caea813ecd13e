#include "slurm/topology.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "spec/hostlist.h"
#include "spec/names.h"

namespace hostler::slurm {
namespace {

constexpr const char* kHeader = "# Written by hostler from the machines' places. Changes made here are lost.\n";

// Capitals and underscores are in no id that is kept, so no two switches share a name.
std::string switch_word(const std::string& id) {
  // Slurm reads a name's last digits as a number, which must fit.
  constexpr size_t kLongest = 18;
  return id.size() <= kLongest && is_word(id, "-") && id == lower(id) ? id : "X" + fingerprint(id);
}

std::string block_switch(const resolved::Place& place) {
  return place.block().empty() ? "UNPLACED" : switch_word(place.block());
}

std::string leaf_switch(const MachineSlot& slot, const resolved::Place& place) {
  return block_switch(place) + "_" + switch_word(place.block().empty() ? slot.node_set()->id() : place.sub_block());
}

std::string switch_line(const std::string& name, std::string_view kind, const std::string& children) {
  return fmt::format("SwitchName={} {}={}\n", name, kind, children);
}

}  // namespace

std::string topology_conf(const std::vector<MachineSlot>& slots, const Places& places) {
  std::string text = kHeader;
  // Among equal leaves Slurm takes the first, so they keep the order of the nodes.
  Strings leaves;
  std::map<std::string, Strings> nodes_of;
  std::map<std::string, Strings> leaves_of;
  for (const MachineSlot& slot : slots) {
    if (!slot.computes()) continue;
    const auto found = places.find(slot.name);
    const resolved::Place& place = found == places.end() ? resolved::Place::default_instance() : found->second;
    const std::string leaf = leaf_switch(slot, place);
    if (!nodes_of.contains(leaf)) {
      leaves.push_back(leaf);
      leaves_of[block_switch(place)].push_back(leaf);
    }
    nodes_of[leaf].push_back(slot.name);
  }
  for (const std::string& leaf : leaves) text += switch_line(leaf, "Nodes", compress_hostlist(nodes_of[leaf]));
  Strings blocks;
  for (const auto& [block, children] : leaves_of) {
    blocks.push_back(block);
    text += switch_line(block, "Switches", join(children, ","));
  }
  return text + switch_line("ROOT", "Switches", join(blocks, ","));
}

std::string own_topology_conf(const MachineSlot& slot, const resolved::Place& place, const std::string& all_nodes) {
  // slurmd complains of any node that no switch reaches.
  return kHeader + switch_line(leaf_switch(slot, place), "Nodes", all_nodes) +
         switch_line(block_switch(place), "Switches", leaf_switch(slot, place)) +
         switch_line("ROOT", "Switches", block_switch(place));
}

}  // namespace hostler::slurm
