#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/resolved.pb.h"
#include "spec/machines.h"

// The file of Slurm's tree plugin: a leaf switch for each sub-block, a switch for each block, and one root. Pure.
namespace hostler::slurm {

// By node.
using Places = std::map<std::string, resolved::Place>;

// A node without a place hangs from the root, on a leaf of its node set's.
std::string topology_conf(const std::vector<MachineSlot>& slots, const Places& places);

// What a slurmd needs: the way from the root to its own node, for the jobs' SLURM_TOPOLOGY_ADDR. It does not change
// when other nodes move. `all_nodes` is a host list.
std::string own_topology_conf(const MachineSlot& slot, const resolved::Place& place, const std::string& all_nodes);

}  // namespace hostler::slurm
