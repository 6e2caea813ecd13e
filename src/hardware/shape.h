#pragma once

#include <map>
#include <string>
#include <string_view>

#include "proto/resolved.pb.h"

// Describes and compares shapes, discovered or not.
namespace hostler {

// By type: {"a100": 2, "v100": 1}.
std::map<std::string, int> gpu_counts(const resolved::Shape& shape);
// What a partition's gpuTypes mean: "a100" matches the type a100 and its MIG instances, such as a100_1g.5gb.
bool has_gpu_type(const resolved::Shape& shape, std::string_view type);

// Of a machine's memory, what jobs do not get: the kernel and the daemons take some, and Slurm drains a node that
// reports less than it was given.
int memory_margin_mib(int memory_mib);

// "32 CPUs, 251 GiB, 2 a100 GPUs, 1 v100 GPU"
std::string describe_hardware(const resolved::Shape& shape);

// "3 a100 GPUs instead of 4 a100 GPUs", or empty if they are the same machine to Slurm.
// Memory differs a little from boot to boot, and that is no change.
std::string hardware_change(const resolved::Shape& known, const resolved::Shape& measured);
// `known` unless the hardware has changed, so that an unchanged machine makes no plan.
const resolved::Shape& settled_shape(const resolved::Shape& known, const resolved::Shape& measured);

}  // namespace hostler
