#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "proto/steward.pb.h"
#include "slurm/topology.h"

// What Slurm is told of the nodes' places, which the controller's record keeps. Pure.
namespace hostler::steward {

// As the file declares it or the provider last told it. Empty if neither does.
const resolved::Place& place_of(const MachineSlot& slot, const rpc::MachineRecord& record);

bool same_sub_block(const resolved::Place& one, const resolved::Place& other);

slurm::Places places_in(const rpc::SlurmTopology& tree);
// Equal places give equal leaves.
void set_leaves(const std::vector<MachineSlot>& slots, const slurm::Places& places, rpc::SlurmTopology& tree);

// Of those that compute.
Strings node_names(const std::vector<MachineSlot>& slots);

// Differs whenever the record makes the machine's topology file differ.
std::string topology_version(const MachineSlot& slot, const rpc::MachineRecord& record);
// Adds that file, and has slurmctld restarted when it has changed. Call it once the daemons have been added.
void add_topology(const std::vector<MachineSlot>& slots, const std::string& all_nodes, const MachineSlot& slot,
                  const rpc::MachineRecord& record, rpc::Orders& orders);

}  // namespace hostler::steward
