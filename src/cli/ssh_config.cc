#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "cli/ssh_options.h"
#include "spec/machines.h"

namespace hostler::cli {
namespace {

std::string entries(const api::Home& home, const api::Cluster& cluster) {
  const std::string& name = cluster.name();
  Strings hosts{name, controller_name(cluster.resolved()), name + "-login-???"};
  // Digits only would be exact, but ssh has no such pattern.
  for (const auto& set : cluster.resolved().node_sets()) hosts.push_back(fmt::format("{}-{}-*", name, set.id()));
  return fmt::format("# hostler cluster {0}\nHost {0}\n  HostName {1}\nHost {2}\n  User {3}\n{4}\n", name,
                     login_name(cluster.resolved(), 0), join(hosts, " "), cluster.login(),
                     indent(join(ssh_options(home, name), "\n"), "  "));
}

}  // namespace

int ssh_config(const Options& options) {
  const Client client;
  Strings names{options.cluster};
  if (options.cluster.empty()) {
    names.clear();
    const auto list = client.get<api::ClusterList>("clusters");
    // ssh takes the first entry that fits, and the patterns of "a" may fit the machines of "a-b".
    for (const api::Cluster& cluster : list.clusters()) names.insert(names.begin(), cluster.name());
  }
  Strings texts;
  for (const std::string& name : names) {
    texts.push_back(entries(client.home(), client.get<api::Cluster>(cluster_path(name), {{"storedOnly", "true"}})));
  }
  fmt::print("{}", join(texts, "\n"));
  if (names.empty()) remark("No clusters. Make one with: hostler deploy FILE");
  return 0;
}

}  // namespace hostler::cli
