#pragma once

#include "proto/resolved.pb.h"
#include "slurm/installation.h"

namespace hostler::slurm {

bool has_settings(const resolved::Cluster& cluster);

// Slurm has no way to check a file but to start on it, so the `config` maps are tried on a throwaway slurmctld
// with its own ports and state. Throws kInvalid, naming each setting that it rejects. On the controller only.
void try_settings(const resolved::Cluster& cluster, const Installation& installation);

}  // namespace hostler::slurm
