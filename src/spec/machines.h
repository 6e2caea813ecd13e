#pragma once

#include <string>
#include <vector>

#include "proto/machine.pb.h"
#include "proto/resolved.pb.h"

// The machines that a resolved cluster stands for, and their names.
namespace hostler {

struct MachineSlot {
  std::string name;
  rpc::Role role;
  // Points into the cluster.
  const resolved::MachineGroup* group;
  bool dynamic = false;
};

std::string controller_name(const resolved::Cluster& cluster);
// Counted from 0, though the first is named -001.
std::string login_name(const resolved::Cluster& cluster, int index);
// In Slurm's notation: "hello-cpu-[0-9]". Empty for no nodes.
std::string node_range(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set, int first, int count);

// The controller, the login nodes, then each node set with its static nodes first.
std::vector<MachineSlot> machine_slots(const resolved::Cluster& cluster);

}  // namespace hostler
