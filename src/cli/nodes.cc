#include <fmt/core.h>

#include "base/time.h"
#include "cli/client.h"
#include "cli/output.h"
#include "director/node_text.h"
#include "director/windows.h"

namespace hostler::cli {
namespace {

std::string kind_of(const rpc::Node& node) {
  if (node.role() == rpc::COMPUTE && node.hardware().empty()) return node.dynamic() ? "dynamic" : "static";
  Strings roles{rpc::Role_Name(node.role())};
  for (const int role : node.other_roles()) roles.push_back(rpc::Role_Name(role));
  return lower(join(roles, "+"));
}

std::string detail(const rpc::Node& node) {
  const std::string& message = node.state_message().empty() ? node.slurm_reason() : node.state_message();
  Strings parts;
  if (!message.empty()) parts.push_back(message);
  if (!node.fallback().empty()) parts.push_back("fell back to " + node.capacity());
  if (node.has_maintenance_time()) parts.push_back("maintenance at " + format_time(node.maintenance_time().seconds()));
  return join(parts, "; ");
}

}  // namespace

int nodes(const Options& options) {
  const auto list = Client(options).get<api::NodeList>(cluster_path(options.cluster, "nodes"));
  if (print_structured(list, options.format)) return 0;
  const bool hosts = !list.nodes().empty() && !list.nodes(0).hardware().empty();
  std::vector<Strings> rows{
      {"NAME", "KIND", hosts ? "HARDWARE" : "MACHINE TYPE", "ADDRESS", "STATE", "SLURM", "DETAIL"}};
  for (const rpc::Node& node : list.nodes()) {
    Strings states(node.slurm_states().begin(), node.slurm_states().end());
    // The kind says that already.
    std::erase(states, "CLOUD");
    rows.push_back({node.name(), kind_of(node), hosts ? node.hardware() : node.machine_type(),
                    node.address().empty() ? "-" : node.address(),
                    director::is_silent(node) ? "unreachable" : lower(rpc::Node::State_Name(node.state())),
                    states.empty() ? "-" : lower(join(states, "+")), detail(node)});
  }
  fmt::print("{}", table(rows));
  if (list.has_update_waits_until())
    remark(fmt::format("An update {}.", director::window_wait_text(list.update_waits_until())));
  if (!list.problem().empty()) remark("Warning: " + list.problem());
  return 0;
}

}  // namespace hostler::cli
