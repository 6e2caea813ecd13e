#include "spec/places.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "spec/defaults.h"
#include "spec/hostlist.h"
#include "spec/hosts.h"
#include "spec/settings.h"

namespace hostler {
namespace {

constexpr int kHostsPerSubBlock = 16;
constexpr int kSubBlocksPerBlock = 4;
constexpr int kMostInOne = 10'000;

std::string machine_key(std::string_view destination) { return lower(machine_of(std::string(trim(destination)))); }

class TopologyChecker {
 public:
  TopologyChecker(const model::Cluster& spec, Checker& check) : check_(check) {
    for (const model::SlurmNodeSet& set : spec.orchestrator().slurm().node_sets()) {
      try {
        for (const std::string& destination : expand_hosts(set.hosts())) computing_.insert(machine_key(destination));
      } catch (const Error&) {
        // check_hosts() reports it.
        knows_hosts_ = false;
      }
    }
  }

  void check_block(const std::string& path, const model::TopologyBlock& block) {
    check_id(path, block.id(), blocks_);
    check_.required(path + ".subBlocks", !block.sub_blocks().empty());
    Ids ids;
    for (int i = 0; i < block.sub_blocks_size(); ++i) {
      const std::string inner = element(path + ".subBlocks", i);
      const model::TopologySubBlock& sub_block = block.sub_blocks(i);
      check_id(inner, sub_block.id(), ids);
      check_.required(inner + ".hosts", !sub_block.hosts().empty());
      for (int j = 0; j < sub_block.hosts_size(); ++j) {
        check_entry(element(inner + ".hosts", j), sub_block.hosts(j), block.id() + "/" + sub_block.id());
      }
    }
  }

 private:
  void check_id(const std::string& path, const std::string& id, Ids& seen) {
    if (check_.label(path + ".id", id) && !seen.insert(id).second)
      check_.fault(path + ".id", quote(id) + " is given twice");
  }

  void check_entry(const std::string& path, const std::string& entry, const std::string& owner) {
    if (!check_.required(path, !trim(entry).empty()) || !knows_hosts_) return;
    try {
      for (const std::string& listed : expand_hostlist(entry)) {
        const std::string machine = machine_key(listed);
        if (!computing_.contains(machine)) {
          return check_.fault(path, quote(machine) + " is in no node set; name it as the node set's `hosts` does");
        }
        if (const auto [first, is_new] = owners_.try_emplace(machine, owner); !is_new)
          return check_.fault(path, fmt::format("{} is in {} already", machine, first->second));
      }
    } catch (const Error& error) {
      check_.fault(path, error.what());
    }
  }

  Checker& check_;
  Ids computing_;
  bool knows_hosts_ = true;
  Ids blocks_;
  std::map<std::string, std::string> owners_;
};

// Returns the computing hosts that have no place.
Strings place_hosts(const model::Cluster& spec, resolved::Cluster& cluster) {
  std::map<std::string, resolved::Place> places;
  for (const model::TopologyBlock& block : spec.topology()) {
    for (const model::TopologySubBlock& sub_block : block.sub_blocks()) {
      for (const std::string& listed : expand_hosts(sub_block.hosts())) {
        resolved::Place& place = places[machine_key(listed)];
        place.set_block(block.id());
        place.set_sub_block(sub_block.id());
        place.set_host(machine_key(listed));
      }
    }
  }
  Strings left_out;
  for (resolved::MachineGroup& set : *cluster.mutable_node_sets()) {
    for (resolved::Host& host : *set.mutable_hosts()) {
      if (const auto found = places.find(machine_key(host.destination())); found != places.end()) {
        *host.mutable_place() = found->second;
      } else {
        left_out.push_back(machine_of(host.destination()));
      }
    }
  }
  return left_out;
}

}  // namespace

void check_places(const model::Cluster& spec, Checker& check) {
  const model::LocalTopology& layout = spec.local().topology();
  for (const auto& [key, count] : {std::pair{"hostsPerSubBlock", layout.hosts_per_sub_block()},
                                   std::pair{"subBlocksPerBlock", layout.sub_blocks_per_block()}}) {
    if (count != 0) check.in_range(fmt::format("local.topology.{}", key), count, 1, kMostInOne);
  }
  if (spec.topology().empty()) return;
  if (!is_for_hosts(spec)) {
    return check.fault("topology",
                       "is for the hosts provider; the others tell where machines are, and local.topology lays out "
                       "the simulated data centre");
  }
  TopologyChecker checker(spec, check);
  for (int i = 0; i < spec.topology_size(); ++i) checker.check_block(element("topology", i), spec.topology(i));
}

Strings resolve_places(const model::Cluster& spec, resolved::Cluster& cluster) {
  Strings notes;
  const auto plugin = find_setting(cluster.config(), "TopologyPlugin");
  if (is_for_hosts(spec) && spec.topology().empty()) return notes;
  resolved::Topology& topology = *cluster.mutable_topology();
  if (cluster.provider() == kLocalProvider) {
    topology.set_hosts_per_sub_block(spec.local().topology().hosts_per_sub_block());
    topology.set_sub_blocks_per_block(spec.local().topology().sub_blocks_per_block());
    topology = data_centre_layout(cluster);
  } else if (const Strings left_out = is_for_hosts(spec) ? place_hosts(spec, cluster) : Strings(); !left_out.empty()) {
    notes.push_back("these hosts are not in `topology`, so Slurm takes them for a block of their own: " +
                    compress_hostlist(left_out));
  }
  if (plugin && trim(*plugin) != kTreePlugin)
    notes.emplace_back("`config` chooses a TopologyPlugin, so Slurm is not told where the nodes are");
  return notes;
}

resolved::Topology data_centre_layout(const resolved::Cluster& cluster) {
  resolved::Topology layout = cluster.topology();
  if (layout.hosts_per_sub_block() == 0) layout.set_hosts_per_sub_block(kHostsPerSubBlock);
  if (layout.sub_blocks_per_block() == 0) layout.set_sub_blocks_per_block(kSubBlocksPerBlock);
  return layout;
}

bool tells_topology(const resolved::Cluster& cluster) {
  // Slurm does not start with a tree that has no node.
  const bool has_nodes = std::ranges::any_of(cluster.node_sets(), [](const resolved::MachineGroup& set) {
    return set.static_count() + set.dynamic_count() > 0;
  });
  return cluster.has_topology() && has_nodes &&
         trim(find_setting(cluster.config(), "TopologyPlugin").value_or(kTreePlugin)) == kTreePlugin;
}

std::string describe_place(const resolved::Place& place) {
  Strings parts;
  if (!place.block().empty()) parts.push_back("block " + place.block());
  if (!place.sub_block().empty()) parts.push_back("sub-block " + place.sub_block());
  if (!place.host().empty()) parts.push_back("host " + place.host());
  return join(parts, ", ");
}

}  // namespace hostler
