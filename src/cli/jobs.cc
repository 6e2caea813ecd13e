#include <fmt/core.h>

#include "base/time.h"
#include "cli/client.h"
#include "cli/moments.h"
#include "cli/output.h"
#include "proto/figures.pb.h"

namespace hostler::cli {
namespace {

Strings row_of(const rpc::JobRow& job, int64_t now) {
  const int64_t end = job.has_end_time() ? job.end_time().seconds() : now;
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  return {
      job.id(),
      job.user(),
      or_dash(job.account()),
      job.partition(),
      job.state(),
      job.has_start_time() ? format_duration(std::max<int64_t>(0, end - job.start_time().seconds())) : "-",
      std::to_string(job.cpus()),
      std::to_string(job.gpus()),
      or_dash(job.exit_code()),
      or_dash(job.phase() == rpc::JobRow::WAITING && !job.reason().empty() ? "(" + job.reason() + ")" : job.nodes()),
      job.name()};
}

}  // namespace

int jobs(const Options& options) {
  constexpr int64_t kHour = 3600;
  constexpr int64_t kMostHours = 90L * 24;
  const int64_t now = unix_seconds();
  const int64_t age = options.since.empty() ? 24 * kHour : now - parse_moment(options.since, now);
  if (age < 0) throw Error(ErrorKind::kInvalid, "--since is in the future");
  if (age > kMostHours * kHour)
    throw Error(ErrorKind::kInvalid, "--since goes back 90 days at most", "sacct goes further.");
  const auto list =
      Client(options).get<rpc::JobTable>(cluster_path(options.cluster, "jobs"),
                                         {{"phase", options.jobs.phases},
                                          {"user", options.user},
                                          {"account", options.jobs.account},
                                          {"hours", std::to_string(std::max<int64_t>(1, (age + kHour - 1) / kHour))},
                                          {"limit", std::to_string(options.limit)}});
  if (!list.problem().empty()) remark("Older jobs are missing: " + list.problem());
  if (print_structured(list, options.format)) return 0;
  if (list.jobs().empty()) {
    remark("No jobs.");
    return 0;
  }
  std::vector<Strings> rows{
      {"ID", "USER", "ACCOUNT", "PARTITION", "STATE", "TIME", "CPUS", "GPUS", "EXIT", "NODES (REASON)", "NAME"}};
  for (const rpc::JobRow& job : list.jobs()) rows.push_back(row_of(job, now));
  fmt::print("{}", table(rows));
  if (list.truncated()) remark("There are more. Raise --limit, or choose with --phase, --user or --account.");
  return 0;
}

}  // namespace hostler::cli
