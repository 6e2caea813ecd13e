#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "cli/topology_text.h"

namespace hostler::cli {

int topology(const Options& options) {
  const auto tree = Client(options).get<api::Topology>(cluster_path(options.cluster, "topology"));
  if (print_structured(tree, options.format)) return 0;
  fmt::print("{}", topology_text(tree, options.cluster));
  if (!tree.used_by_slurm() && !tree.blocks().empty()) {
    remark(
        "Slurm is not told these places: the file chooses another TopologyPlugin, or was last deployed by an older "
        "hostler.");
  }
  return 0;
}

}  // namespace hostler::cli
