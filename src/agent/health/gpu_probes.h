#pragma once

#include "base/files.h"
#include "proto/health.pb.h"

namespace hostler::agent {

// The count, ECC errors and row remapping.
rpc::HealthReport probe_gpus(const rpc::HealthOrders& orders);
rpc::HealthReport probe_nvlink(const rpc::HealthOrders& orders);
rpc::HealthReport probe_xids(const rpc::HealthOrders& orders, const fs::path& kernel_log);
// DCGM runs one diagnostic at a time, for whoever has the lock.
rpc::HealthReport probe_dcgm(const rpc::HealthOrders& orders, const fs::path& lock);

}  // namespace hostler::agent
