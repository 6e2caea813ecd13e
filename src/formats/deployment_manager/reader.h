#pragma once

#include <string>

#include "formats/cluster_file.h"
#include "formats/document.h"
#include "formats/source_map.h"

namespace hostler {

// The slurm-cluster.yaml of SchedMD's Deployment Manager templates, in any of its four generations.
// Its faults are thrown together. `sources` then knows where the model came from.
ClusterFile read_deployment_manager_file(const Node& root, const std::string& label, const Overrides& overrides,
                                         SourceMap& sources);

}  // namespace hostler
