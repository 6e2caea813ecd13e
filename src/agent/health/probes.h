#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.h"
#include "proto/health.pb.h"

// The checks themselves. Any of them may hang, so they are run by an Examiner.
namespace hostler::agent {

struct Probe {
  // Of the check that fails if it hangs.
  std::string name;
  // What it then waits for.
  std::string subject;
  std::function<rpc::HealthReport()> run;
};

// Where the checks look, and what they remember.
struct ProbeSite {
  fs::path memory;
  fs::path scripts = "/etc/slurm/checks.d";
  fs::path rdma_devices = "/sys/class/infiniband";
  fs::path kernel_log = "/dev/kmsg";
};

// Whether it has GPUs or RDMA devices.
bool has_delicate_hardware(const rpc::HealthOrders& orders, const ProbeSite& site);

// hostler's own, but for DCGM's. A machine that is `starting` is given time for its links to come up.
std::vector<Probe> quick_probes(const rpc::HealthOrders& orders, const ProbeSite& site, bool starting);
// Those that may take seconds: the scripts of this occasion or, for ALWAYS, of both; and before a job DCGM's.
std::vector<Probe> slow_probes(const rpc::HealthOrders& orders, const ProbeSite& site, model::HealthScript::When when,
                               const std::string& job = {});

}  // namespace hostler::agent
