#pragma once

#include <vector>

#include "providers/hosts/facts.h"

// The judging half of a survey: pure functions of what the hosts said. Each completes its part of the cluster.
namespace hostler::hosts {

// A host that has answered.
struct Surveyed {
  Facts facts;
  // Its entry in the cluster.
  resolved::Host host;
  // As the cluster had it before; null for a new one.
  const resolved::Host* known = nullptr;
  bool computes = false;
  // The id of the storage at each mount point, over all its roles.
  std::map<std::string, std::string> mounts;
  std::set<std::string> earlier_mounts;

  const std::string& name() const { return host.name(); }
};

struct Inspection {
  const SurveyRequest& request;
  resolved::Cluster& cluster;
  // The controller is first.
  std::vector<Surveyed> hosts;
  // Some host of the cluster has not answered.
  bool incomplete = false;
  Findings faults;
  Survey told;

  const Surveyed& controller() const { return hosts.front(); }
  bool is_ours(const Surveyed& host) const {
    return host.facts.installed && !cluster.uid().empty() && host.facts.installed->cluster_uid() == cluster.uid();
  }
};

// Names, clocks, Slurm's releases, other set-ups, ports, systemd and cgroups.
void check_machines(Inspection& inspection);
// The address by which the others reach each host.
void choose_addresses(Inspection& inspection);
// Gives every user, group and Slurm's own account ids that hold on all hosts.
void check_accounts(Inspection& inspection);
// What is shared already, and what a mount will hide.
void check_storage(Inspection& inspection);
// For partitions that choose by host or GPU type, once the cluster has its hosts. Throws kInvalid.
void choose_members(Inspection& inspection);

}  // namespace hostler::hosts
