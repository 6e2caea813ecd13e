#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "hardware/shape.h"
#include "spec/machines.h"

namespace hostler::cli {
namespace {

std::string overview(const api::Cluster& cluster) {
  std::string state = lower(api::Cluster::State_Name(cluster.state()));
  if (!cluster.state_message().empty()) state += ": " + cluster.state_message();
  const api::NodeCounts& nodes = cluster.nodes();
  std::vector<Strings> rows{{"Name", cluster.name()},
                            {"State", state},
                            {"Provider", cluster.provider()},
                            {"Project", cluster.project()},
                            {"Location", cluster.location()},
                            {"Slurm", cluster.slurm_release().empty() ? "not running" : cluster.slurm_release()},
                            {"Nodes", fmt::format("{} up, of {} static and {} dynamic", nodes.active(),
                                                  nodes.static_nodes(), nodes.dynamic_nodes())},
                            {"Login", fmt::format("{}@{}", cluster.login(), login_name(cluster.resolved(), 0))},
                            {"Created", format_time(cluster.create_time().seconds())},
                            {"Updated", fmt::format("{} (generation {})", format_time(cluster.update_time().seconds()),
                                                    cluster.generation())}};
  if (!cluster.resolved().image().empty()) rows.push_back({"Image", cluster.resolved().image()});
  if (!cluster.spec().description().empty())
    rows.insert(rows.begin() + 1, {"Description", printable(cluster.spec().description())});
  return table(rows);
}

std::string node_sets(const resolved::Cluster& cluster) {
  std::vector<Strings> rows{{"NODE SET", "STATIC", "DYNAMIC", "MACHINE"}};
  for (const auto& set : cluster.node_sets()) {
    rows.push_back(
        {set.id(), std::to_string(set.static_count()), std::to_string(set.dynamic_count()), describe_machine(set)});
  }
  return table(rows);
}

std::string hosts(const resolved::Cluster& cluster) {
  std::vector<Strings> rows{{"HOST", "REACHED AS", "ADDRESS", "ROLES", "HARDWARE"}};
  for (const MachineSlot& slot : machine_slots(cluster)) {
    rows.push_back({slot.name, slot.host->destination(), slot.host->address(), describe_roles(slot),
                    describe_hardware(slot.shape())});
  }
  return table(rows);
}

std::string partitions(const resolved::Cluster& cluster) {
  std::vector<Strings> rows{{"PARTITION", is_of_hosts(cluster) ? "HOSTS" : "NODE SETS"}};
  for (const auto& partition : cluster.partitions()) {
    rows.push_back({partition.id() + (partition.id() == cluster.default_partition() ? " (default)" : ""),
                    members_text(cluster, partition)});
  }
  return table(rows);
}

std::string storage(const api::Cluster& cluster) {
  std::vector<Strings> rows{{"STORAGE", "MOUNTED AT", "ON DELETE", "LOCATION"}};
  for (const api::StorageView& entry : cluster.storage()) {
    rows.push_back({entry.id(), entry.mounts().empty() ? "-" : join(entry.mounts(), ", "),
                    entry.existing() ? "stays" : "goes", entry.location()});
  }
  for (const resolved::HostMount& mount : cluster.resolved().host_mounts()) {
    rows.push_back({"(host folder)", mount.path(), "stays", mount.host_path()});
  }
  return table(rows);
}

}  // namespace

int describe(const Options& options) {
  const auto cluster = Client(options).get<api::Cluster>(cluster_path(options.cluster));
  if (print_structured(cluster, options.format)) return 0;
  fmt::print("{}\n{}\n{}\n{}", overview(cluster),
             is_of_hosts(cluster.resolved()) ? hosts(cluster.resolved()) : node_sets(cluster.resolved()),
             partitions(cluster.resolved()), storage(cluster));
  return 0;
}

}  // namespace hostler::cli
