#pragma once

#include <string>

// Prologs and epilogs that an administrator keeps on shared storage, where Cluster Toolkit's clusters have them.
namespace hostler::slurm {

inline constexpr const char* kExternalHookFolder = "/opt/apps/adm/slurm";

// Runs the executable *.KIND_slurmd of KIND_slurmd.d, then those of partition-NAME-KIND_slurmd.d, and stops at the
// first that fails. A program called slurm_KIND runs instead of them all. KIND is prolog or epilog.
std::string external_hook_runner(const std::string& kind);

}  // namespace hostler::slurm
