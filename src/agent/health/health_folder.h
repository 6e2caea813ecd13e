#pragma once

#include "base/files.h"
#include "base/machine_layout.h"

namespace hostler::agent {

// What the agent and the check before a job tell each other. Neither needs the other to be running.
struct HealthFolder {
  fs::path path = fs::path(layout::kRun) / "health";

  // The rpc::HealthOrders.
  fs::path orders() const { return path / "orders"; }
  // For each job that was turned away, a file of its id with the rpc::HealthReport.
  fs::path stopped_jobs() const { return path / "stopped"; }
  // A FIFO. Any byte wakes the agent's watch.
  fs::path bell() const { return path / "bell"; }
};

}  // namespace hostler::agent
