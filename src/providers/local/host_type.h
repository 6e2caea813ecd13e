#pragma once

#include "hardware/discovery.h"
#include "providers/provider.h"

// The machine type `host`: sandboxes with this machine's real CPUs, memory and GPUs.
namespace hostler::local {

// Gives each group of that type this machine's shape. Nothing is measured for a cluster without one.
Survey survey_host_type(resolved::Cluster& wanted, const resolved::Cluster* before);
// The same for hardware that has been measured, whose devices are looked for under `root`.
Survey fit_host_type(resolved::Cluster& wanted, const resolved::Cluster* before, const Hardware& hardware,
                     const fs::path& root = "/");

// All that such a sandbox needs to use the GPUs. Empty if the cluster has no real ones.
Strings gpu_devices(const resolved::Cluster& cluster);

}  // namespace hostler::local
