#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {

int list(const Options& options) {
  const auto list = Client().get<api::ClusterList>("clusters");
  if (print_structured(list, options.format)) return 0;
  if (list.clusters().empty()) {
    remark("No clusters. Make one with: hostler deploy FILE");
    return 0;
  }
  std::vector<Strings> rows{{"NAME", "PROVIDER", "STATE", "NODES UP", "STATIC", "DYNAMIC", "CREATED", "DETAIL"}};
  for (const api::Cluster& cluster : list.clusters()) {
    const api::NodeCounts& nodes = cluster.nodes();
    rows.push_back({cluster.name(), cluster.provider(), lower(api::Cluster::State_Name(cluster.state())),
                    std::to_string(nodes.active()), std::to_string(nodes.static_nodes()),
                    std::to_string(nodes.dynamic_nodes()), format_time(cluster.create_time().seconds()),
                    split(cluster.state_message(), '\n').front()});
  }
  fmt::print("{}", table(rows));
  return 0;
}

}  // namespace hostler::cli
