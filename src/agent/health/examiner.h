#pragma once

#include <future>
#include <map>
#include <string>
#include <vector>

#include "agent/health/probes.h"
#include "base/time.h"

namespace hostler::agent {

// Runs probes side by side, and gives up on those that hang.
class Examiner {
 public:
  // One result for each name: the first failure, if there is one.
  rpc::HealthReport run(const std::vector<Probe>& probes, Duration limit);

 private:
  // A probe that still hangs is not started again, so that neither threads nor processes pile up.
  std::map<std::pair<std::string, std::string>, std::future<rpc::HealthReport>> running_;
};

}  // namespace hostler::agent
