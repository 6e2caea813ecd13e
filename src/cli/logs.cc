#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {

int logs(const Options& options) {
  const auto list = Client(options).get<rpc::LogList>(
      cluster_path(options.cluster, "logs"),
      {{"node", options.node}, {"unit", options.unit}, {"lines", std::to_string(options.lines)}});
  if (print_structured(list, options.format)) return 0;
  const char* gap = "";
  for (const rpc::Log& log : list.logs()) {
    if (log.text().empty()) continue;
    if (log.unit() != options.unit) fmt::print("{}==> {} {} <==\n", std::exchange(gap, "\n"), log.node(), log.unit());
    fmt::print("{}\n", log.text());
  }
  return 0;
}

}  // namespace hostler::cli
