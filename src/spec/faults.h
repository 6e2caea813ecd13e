#pragma once

#include <string>
#include <vector>

namespace hostler {

// Something wrong with a spec.
struct Fault {
  // In the model's JSON names: orchestrator.slurm.nodeSets[0].id, storageResources[home].config.
  std::string path;
  // The cause and, where one is known, the remedy or the likely spelling.
  std::string message;
};

using Faults = std::vector<Fault>;

}  // namespace hostler
