#pragma once

#include "proto/resolved.pb.h"

namespace hostler {

// Throws kInvalid if a limit names a type of GPU that no node has, which Slurm would refuse. Where shapes are
// discovered, the file alone cannot tell.
void require_known_gpu_types(const resolved::Cluster& cluster);

}  // namespace hostler
