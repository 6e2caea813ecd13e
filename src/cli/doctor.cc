#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {

int doctor(const Options& options) {
  const Client client(options);
  const Client::Query place{{"provider", options.overrides.provider},
                            {"project", options.overrides.provider.empty() ? "" : options.overrides.project}};
  const auto list = options.cluster.empty() ? client.get<api::FindingList>("doctor", place)
                                            : client.get<api::FindingList>(cluster_path(options.cluster, "doctor"));
  if (!print_structured(list, options.format)) {
    std::vector<Strings> rows;
    for (const api::Finding& finding : list.findings()) {
      rows.push_back({finding.ok() ? "ok" : "PROBLEM", finding.check(), finding.message()});
      if (!finding.remedy().empty()) rows.push_back({"", "", "-> " + finding.remedy()});
    }
    fmt::print("{}", table(rows));
  }
  return std::ranges::all_of(list.findings(), &api::Finding::ok) ? 0 : 1;
}

}  // namespace hostler::cli
