#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "proto/access.pb.h"

namespace hostler::cli {

int audit(const Options& options) {
  const auto log = Client(options).get<api::AuditLog>(
      "audit", {{"limit", std::to_string(options.limit)}, {"project", options.overrides.project}});
  if (print_structured(log, options.format)) return 0;
  const auto cell = [](const std::string& text) { return text.empty() ? "-" : text; };
  std::vector<Strings> rows{{"TIME", "WHO", "FROM", "ACTION", "PROJECT", "TARGET", "STATUS", "DETAIL"}};
  for (const api::AuditEntry& entry : log.entries()) {
    rows.push_back({format_time(entry.time().seconds()), cell(entry.caller()), cell(entry.address()),
                    cell(entry.action()), cell(entry.project()), cell(entry.target()), std::to_string(entry.status()),
                    entry.detail()});
  }
  fmt::print("{}", table(rows));
  return 0;
}

}  // namespace hostler::cli
