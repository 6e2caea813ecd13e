#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "proto/resolved.pb.h"

// What each node set cost and how many machines it had, at every moment. Rates are only ever added, so a later
// cluster file cannot change what was spent.
namespace hostler::steward {

// Holds from `since` until the node set's next rate.
struct Rate {
  int64_t since = 0;
  double price_per_hour = 0;
  // What one node offers to jobs.
  int cpus = 0;
  int memory_mib = 0;
  int gpus = 0;
  int machines = 0;

  bool operator==(const Rate&) const = default;
};

// By node set, oldest first. Hosts are unlike each other, so each has rates of its own, under host_key().
using RateHistory = std::map<std::string, std::vector<Rate>>;
// By node set.
using Rates = std::map<std::string, Rate>;

// The ID of CLUSTER-ID-N, or nothing.
std::string node_set_of(const std::string& cluster, const std::string& machine);

std::string host_key(const std::string& host);
// For each host's key: its node set, or its own name once it has left.
std::map<std::string, std::string> node_sets_of_hosts(const RateHistory& history, const resolved::Cluster& cluster);

// The rates that differ from each node set's last. A node set that left the file keeps its price while machines remain.
Rates new_rates(const RateHistory& history, const resolved::Cluster& cluster, const Strings& running, int64_t now);

}  // namespace hostler::steward
