#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {

int why(const Options& options) {
  const auto answer =
      Client(options).get<rpc::Explanation>(cluster_path(options.cluster, "why"), {{"subject", options.subject}});
  if (print_structured(answer, options.format)) return 0;
  fmt::print("{}\n", answer.summary());
  if (!answer.slurm_reason().empty()) fmt::print("  Slurm's reason: {}\n", answer.slurm_reason());
  for (const std::string& detail : answer.details()) fmt::print("  {}\n", detail);
  if (!answer.boot_log().empty()) fmt::print("  The boot log ends:\n{}\n", indent(answer.boot_log(), "    | "));
  if (!answer.remedy().empty()) fmt::print("{}\n", answer.remedy());
  return 0;
}

}  // namespace hostler::cli
