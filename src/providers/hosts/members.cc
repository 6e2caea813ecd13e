#include <fmt/core.h>

#include <algorithm>

#include "hardware/shape.h"
#include "providers/hosts/checks.h"
#include "spec/hosts.h"

namespace hostler::hosts {
namespace {

using Hosts = std::vector<const resolved::Host*>;

Hosts hosts_of(const resolved::Cluster& cluster, const resolved::Partition& partition) {
  Hosts hosts;
  for (const resolved::MachineGroup& set : cluster.node_sets()) {
    if (std::ranges::count(partition.node_set_ids(), set.id()) == 0) continue;
    for (const resolved::Host& host : set.hosts()) hosts.push_back(&host);
  }
  return hosts;
}

// A host that an update could not reach is in the file, and not yet in the cluster.
void keep_named(const model::SlurmOrchestrator& slurm, const model::SlurmPartition& given,
                const resolved::Partition& partition, Hosts& hosts) {
  std::set<std::string> known;
  for (const model::SlurmNodeSet& set : slurm.node_sets()) {
    if (std::ranges::count(partition.node_set_ids(), set.id()) == 0) continue;
    for (const std::string& destination : expand_hosts(set.hosts())) known.insert(lower(machine_of(destination)));
  }
  for (const resolved::Host* host : hosts) known.insert(lower(host->name()));
  std::set<std::string> wanted;
  for (const std::string& entry : expand_hosts(given.hosts())) {
    const std::string name = lower(machine_of(entry));
    wanted.insert(name);
    if (known.contains(name)) continue;
    throw Error(ErrorKind::kInvalid,
                fmt::format("the partition {} names the host {}, which is in none of its node sets", given.id(), name),
                fmt::format("They have {}.", some_hosts({known.begin(), known.end()})));
  }
  std::erase_if(hosts, [&](const resolved::Host* host) {
    return !wanted.contains(lower(host->name())) && !wanted.contains(lower(machine_of(host->destination())));
  });
}

// No fault: the only such GPU may be out for repair.
void keep_with_gpus(const model::SlurmPartition& given, Hosts& hosts, Strings& warnings) {
  std::set<std::string> present;
  for (const resolved::Host* host : hosts) {
    for (const auto& [type, count] : gpu_counts(host->shape())) present.insert(type);
  }
  const auto has = [](const resolved::Host* host, const std::string& type) {
    return has_gpu_type(host->shape(), trim(type));
  };
  for (const std::string& type : given.gpu_types()) {
    if (std::ranges::any_of(hosts, [&](const resolved::Host* host) { return has(host, type); })) continue;
    warnings.push_back(fmt::format("The partition {} asks for {} GPUs, and its hosts have {}.", given.id(), trim(type),
                                   present.empty() ? "none" : "only " + join(present, ", ")));
  }
  std::erase_if(hosts, [&](const resolved::Host* host) {
    return std::ranges::none_of(given.gpu_types(), [&](const std::string& type) { return has(host, type); });
  });
}

}  // namespace

void choose_members(Inspection& inspection) {
  const model::SlurmOrchestrator& slurm = inspection.request.spec.orchestrator().slurm();
  for (int i = 0; i < slurm.partitions_size(); ++i) {
    const model::SlurmPartition& given = slurm.partitions(i);
    if (given.hosts().empty() && given.gpu_types().empty()) continue;
    resolved::Partition& partition = *inspection.cluster.mutable_partitions(i);
    Hosts hosts = hosts_of(inspection.cluster, partition);
    if (!given.hosts().empty()) keep_named(slurm, given, partition, hosts);
    if (!given.gpu_types().empty()) keep_with_gpus(given, hosts, inspection.told.warnings);
    partition.set_chooses_nodes(true);
    for (const resolved::Host* host : hosts) partition.add_nodes(host->name());
  }
}

}  // namespace hostler::hosts
