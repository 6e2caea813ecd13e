#include "steward/accounting/rates.h"

#include <algorithm>

#include "slurm/config.h"

namespace hostler::steward {

std::string node_set_of(const std::string& cluster, const std::string& machine) {
  const size_t start = cluster.size() + 1;
  const size_t end = machine.rfind('-');
  return machine.starts_with(cluster + "-") && end > start ? machine.substr(start, end - start) : "";
}

Rates new_rates(const RateHistory& history, const resolved::Cluster& cluster, const Strings& running, int64_t now) {
  std::map<std::string, int> machines;
  for (const std::string& name : running) ++machines[node_set_of(cluster.name(), name)];
  Rates present;
  for (const auto& [id, rates] : history) present[id] = rates.back();
  for (const auto& set : cluster.node_sets()) {
    present[set.id()] = {.price_per_hour = set.price_per_hour(),
                         .cpus = set.shape().cpus(),
                         .memory_mib = slurm::schedulable_memory_mib(set.shape()),
                         .gpus = set.shape().gpu_count()};
  }
  Rates changed;
  for (auto& [id, rate] : present) {
    const auto known = history.find(id);
    rate.machines = machines[id];
    rate.since = known == history.end() ? now : known->second.back().since;
    if (known != history.end() && rate == known->second.back()) continue;
    // The clock may have been set back.
    rate.since = std::max(rate.since, now);
    changed[id] = rate;
  }
  return changed;
}

}  // namespace hostler::steward
