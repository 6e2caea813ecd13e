#include "steward/accounting/rates.h"

#include <algorithm>

#include "slurm/config.h"
#include "spec/machines.h"

namespace hostler::steward {
namespace {

constexpr std::string_view kHostMark = "host:";

Rate rate_of(const resolved::MachineGroup& set, const resolved::Shape& shape) {
  return {.price_per_hour = set.price_per_hour(),
          .cpus = shape.cpus(),
          .memory_mib = slurm::schedulable_memory_mib(shape),
          .gpus = shape.gpu_count()};
}

}  // namespace

std::string host_key(const std::string& host) { return std::string(kHostMark) + host; }

std::map<std::string, std::string> node_sets_of_hosts(const RateHistory& history, const resolved::Cluster& cluster) {
  std::map<std::string, std::string> sets;
  for (const auto& [key, rates] : history) {
    if (key.starts_with(kHostMark)) sets[key] = key.substr(kHostMark.size());
  }
  for (const auto& set : cluster.node_sets()) {
    for (const auto& host : set.hosts()) sets[host_key(host.name())] = set.id();
  }
  return sets;
}

std::string node_set_of(const std::string& cluster, const std::string& machine) {
  const size_t start = cluster.size() + 1;
  const size_t end = machine.rfind('-');
  return machine.starts_with(cluster + "-") && end > start ? machine.substr(start, end - start) : "";
}

Rates new_rates(const RateHistory& history, const resolved::Cluster& cluster, const Strings& running, int64_t now) {
  std::map<std::string, int> machines;
  for (const std::string& name : running)
    ++machines[is_of_hosts(cluster) ? host_key(name) : node_set_of(cluster.name(), name)];
  Rates present;
  for (const auto& [id, rates] : history) present[id] = rates.back();
  for (const auto& set : cluster.node_sets()) {
    if (!is_of_hosts(cluster)) present[set.id()] = rate_of(set, set.shape());
    for (const auto& host : set.hosts()) present[host_key(host.name())] = rate_of(set, host.shape());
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
