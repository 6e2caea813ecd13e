#pragma once

// The files in layout::kSimulatedHost. Each says what it says by being there.
namespace hostler::simulated_host {

inline constexpr const char* kGpuEcc = "gpu-ecc";
inline constexpr const char* kGpuLost = "gpu-lost";
inline constexpr const char* kPreempted = "preempted";
// A FIFO of compute nodes. The holder opens and closes it once it has written kPreempted.
inline constexpr const char* kBell = "bell";

}  // namespace hostler::simulated_host
