#pragma once

#include <string>
#include <vector>

#include "base/text.h"
#include "spec/machines.h"

// The nodes as slurm.conf and gres.conf tell them. Both come from the one shape, so they cannot disagree.
namespace hostler::slurm {

// Neighbouring nodes that one line describes. A host has a line of its own.
struct NodeRun {
  MachineSlot first;
  std::string hostlist;
};

std::vector<NodeRun> node_runs(const resolved::Cluster& cluster);

std::string node_line(const NodeRun& run);
Strings gres_lines(const NodeRun& run);

}  // namespace hostler::slurm
