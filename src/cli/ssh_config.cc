#include <fmt/core.h>

#include "cli/output.h"
#include "cli/ssh_options.h"
#include "spec/hosts.h"
#include "spec/machines.h"

namespace hostler::cli {
namespace {

Strings made_machines(const resolved::Cluster& cluster) {
  const std::string& name = cluster.name();
  Strings patterns{name, controller_name(cluster), name + "-login-???"};
  // Digits only would be exact, but ssh has no such pattern.
  for (const auto& set : cluster.node_sets()) patterns.push_back(fmt::format("{}-{}-*", name, set.id()));
  return patterns;
}

// hostler itself reaches the hosts through the user's own entries, so it must not take over a name of theirs.
Strings host_aliases(const resolved::Cluster& cluster) {
  Strings aliases{cluster.name()};
  std::set<std::string> taken;
  for (const MachineSlot& slot : machine_slots(cluster)) {
    aliases.push_back(fmt::format("{}-{}", cluster.name(), slot.name));
    taken.insert({lower(slot.name), lower(machine_of(slot.host->destination()))});
  }
  std::erase_if(aliases, [&](const std::string& alias) { return taken.contains(lower(alias)); });
  return aliases;
}

std::string entries(const Client& client, const std::string& given) {
  const auto cluster = client.get<api::Cluster>(cluster_path(given), {{"storedOnly", "true"}});
  const std::string& name = cluster.name();
  const Strings hosts =
      is_of_hosts(cluster.resolved()) ? host_aliases(cluster.resolved()) : made_machines(cluster.resolved());
  const std::string login = std::ranges::count(hosts, name) == 0
                                ? ""
                                : fmt::format("Host {}\n  HostName {}\n", name, login_name(cluster.resolved(), 0));
  // ssh reads a certificate before it runs any other command.
  const std::string certify = client.remote() ? fmt::format("Match originalhost {} exec \"{}\"\n", join(hosts, ","),
                                                            certify_command(client, name))
                                              : "";
  return fmt::format("# hostler cluster {0}\n{5}{1}Host {2}\n  User {3}\n{4}\n", name, login, join(hosts, " "),
                     cluster.login(), indent(join(ssh_options(client, name), "\n"), "  "), certify);
}

}  // namespace

int ssh_config(const Options& options) {
  const Client client(options);
  if (!options.cluster.empty()) {
    fmt::print("{}", entries(client, options.cluster));
    return 0;
  }
  // ssh takes the first entry that fits, and the patterns of "a" may fit the machines of "a-b".
  std::map<std::string, int, std::greater<>> counts;
  const auto list = client.get<api::ClusterList>("clusters");
  for (const api::Cluster& cluster : list.clusters()) ++counts[cluster.name()];
  Strings texts;
  for (const auto& [name, count] : counts) {
    if (count == 1) {
      texts.push_back(entries(client, name));
    } else {
      remark(
          fmt::format("Left out {}: {} clusters have that name. Choose with --project and --location.", name, count));
    }
  }
  fmt::print("{}", join(texts, "\n"));
  if (counts.empty()) remark("No clusters. Make one with: hostler deploy FILE");
  return 0;
}

}  // namespace hostler::cli
