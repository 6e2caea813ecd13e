#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {

namespace {

std::string detail(const rpc::Node& node) {
  const std::string& message = node.state_message().empty() ? node.slurm_reason() : node.state_message();
  if (node.fallback().empty()) return message;
  return (message.empty() ? "" : message + "; ") + "fell back to " + node.capacity();
}

}  // namespace

int nodes(const Options& options) {
  const auto list = Client(options).get<api::NodeList>(cluster_path(options.cluster, "nodes"));
  if (print_structured(list, options.format)) return 0;
  std::vector<Strings> rows{{"NAME", "KIND", "MACHINE TYPE", "ADDRESS", "STATE", "SLURM", "DETAIL"}};
  for (const rpc::Node& node : list.nodes()) {
    Strings states(node.slurm_states().begin(), node.slurm_states().end());
    // The kind says that already.
    std::erase(states, "CLOUD");
    const std::string kind = node.role() != rpc::COMPUTE ? lower(rpc::Role_Name(node.role()))
                             : node.dynamic()            ? "dynamic"
                                                         : "static";
    rows.push_back({node.name(), kind, node.machine_type(), node.address().empty() ? "-" : node.address(),
                    lower(rpc::Node::State_Name(node.state())), states.empty() ? "-" : lower(join(states, "+")),
                    detail(node)});
  }
  fmt::print("{}", table(rows));
  if (!list.problem().empty()) remark("Warning: " + list.problem());
  return 0;
}

}  // namespace hostler::cli
