#pragma once

#include <string>

#include "proto/resolved.pb.h"

// The prologs and epilogs that Google's GPU machines need. Each does nothing on an image without its software.
namespace hostler::slurm {

// KIND is prolog or epilog. Empty for a node set that needs none.
std::string cloud_hook(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set,
                       const std::string& kind);

bool has_cloud_hooks(const resolved::Cluster& cluster);
// Whether some of its nodes share GPU memory through NVIDIA's IMEX, as A4X's do.
bool has_imex_nodes(const resolved::Cluster& cluster);

}  // namespace hostler::slurm
