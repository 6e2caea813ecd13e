#pragma once

#include "cli/verbs.h"

namespace hostler::cli {

// Holds a blueprint's cluster against what is deployed under its names, as gcluster does with its folder: groups that
// are left out stay as they are, and a change needs -w. Returns false, having said why, if there is nothing to deploy.
bool fit_to_deployment(ClusterFile& file, const Options& options);

}  // namespace hostler::cli
