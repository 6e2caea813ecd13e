#pragma once

#include <fmt/core.h>

#include <string>

#include "base/error.h"
#include "base/json.h"
#include "spec/resolve.h"
#include "spec/validate.h"

namespace hostler {

// For tests: the cluster "lab" with these fields of orchestrator.slurm, and those at the top, in JSON.
// Its compute resources are "small" (2 CPUs) and "gpu" (2 GPUs).
inline resolved::Cluster sample_cluster(const std::string& slurm, const std::string& top = {}) {
  const auto spec = from_json<model::Cluster>(fmt::format(
      R"({{"name": "lab", {}{} "orchestrator": {{"slurm": {{{}}}}}, "computeResources": {{
        "small": {{"config": {{"newOnDemandInstances": {{"machineType": "n1-standard-2"}}}}}},
        "gpu": {{"config": {{"newOnDemandInstances": {{"machineType": "a2-highgpu-2g"}}}}}}}}}})",
      top, top.empty() ? "" : ",", slurm));
  for (const Fault& fault : validate(spec)) throw Error(ErrorKind::kInvalid, fault.path + ": " + fault.message);
  ResolveOptions options;
  options.owner.set_login("ada");
  return resolve(spec, options).cluster;
}

}  // namespace hostler
