#pragma once

#include <optional>
#include <vector>

#include "proto/health.pb.h"
#include "steward/accounting/costs.h"
#include "store/database.h"

// The share of allocated GPU time that faults did not waste.
namespace hostler::steward {

// Those that can have ended a run of the window.
std::vector<rpc::Fault> read_faults(Database& database, Window window);

// A run is wasted whole if it ended as NODE_FAIL, or otherwise short of success close to a fault that names its job.
// Absent if no run in the window had a GPU.
std::optional<rpc::Goodput> goodput_of(const std::vector<slurm::JobRecord>& runs, const std::vector<rpc::Fault>& faults,
                                       Window window);

}  // namespace hostler::steward
