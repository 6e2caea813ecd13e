#include "slurm/queue.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <array>

#include "base/array_tasks.h"
#include "base/error.h"
#include "base/process.h"
#include "slurm/change.h"
#include "spec/hostlist.h"

namespace hostler::slurm {
namespace {

constexpr const char* kColumns =
    "JobID:|,State:|,Partition:|,NodeList:|,ReqNodes:|,NumNodes:|,Requeue:|,BatchFlag:|,EndTime:|,TimeLimit:|,Reason:|,"
    "RestartCnt:|,StartTime:|,BatchHost:|,HetJobID:|,JobArrayID:|";

Strings nodes_in(const std::string& hostlist) {
  try {
    return expand_hostlist(hostlist);
  } catch (const Error&) {
    // A waiting job's list is its user's text, in any notation that Slurm knows.
    return {};
  }
}

}  // namespace

int64_t parse_time_limit(const std::string& text) {
  constexpr std::array<int64_t, 4> kUnits{1, 60, 3600, 86400};
  const Strings parts = split(replace_all(text, "-", ":"), ':');
  int64_t seconds = 0;
  for (size_t i = 0; i < std::min(parts.size(), kUnits.size()); ++i) {
    seconds += parse_int(parts[parts.size() - 1 - i]).value_or(0) * kUnits.at(i);
  }
  return seconds;
}

std::string parse_exit_code(const std::string& text) {
  if (text.find(':') != std::string::npos) return text;
  const int64_t number = parse_int(text).value_or(-1);
  if (number < 0 || number > UINT16_MAX) return "0:0";
  const int status = static_cast<int>(number);
  return WIFSIGNALED(status) ? fmt::format("0:{}", WTERMSIG(status)) : fmt::format("{}:0", WEXITSTATUS(status));
}

bool QueuedJob::holds_nodes() const {
  return state == "RUNNING" || state == "CONFIGURING" || state == "COMPLETING" || state == "SUSPENDED";
}

bool QueuedJob::failed_across_nodes() const { return state == "FAILED" && (nodes.size() > 1 || is_heterogeneous); }

Queue parse_queue(std::string_view output) {
  constexpr size_t kFewestFields = 11;
  constexpr size_t kFields = 16;
  Queue queue;
  for (const std::string& line : split(printable(output), '\n')) {
    Strings field = split(line, '|');
    if (field.size() < kFewestFields || !parse_int(field[0])) continue;
    field.resize(kFields);
    const bool is_heterogeneous = parse_int(field[14]).value_or(0) > 0;
    queue.push_back({.id = field[0],
                     .state = field[1],
                     .partitions = split_nonempty(field[2], ','),
                     .nodes = nodes_in(field[field[1] == "PENDING" ? 4 : 3]),
                     .node_count = parse_int(field[5].substr(0, field[5].find('-'))).value_or(1),
                     .may_requeue = field[6] == "1" && field[7] != "0",
                     .end_time = parse_int(field[8]).value_or(0),
                     .time_limit_seconds = parse_time_limit(field[9]),
                     .reason = std::string(trim(field[10])),
                     .restarts = parse_int(field[11]).value_or(0),
                     .start_time = parse_int(field[12]).value_or(0),
                     .batch_host = field[7] == "0" ? "" : field[13],
                     .first_part = is_heterogeneous ? field[14] : field[0],
                     .name = sole_job_name(field[0], field[15]),
                     .is_heterogeneous = is_heterogeneous});
  }
  return queue;
}

Queue read_queue() {
  return parse_queue(run_checked(
      {.argv = {"squeue", "--all", "-h", "--states=all", "-O", kColumns}, .env = {"SLURM_TIME_FORMAT=%s"}}));
}

void requeue_jobs(const Strings& names) { change({.argv = {"scontrol", "requeue", join(names, ",")}}); }

void cancel_jobs(const Strings& names) {
  Strings argv{"scancel"};
  argv.insert(argv.end(), names.begin(), names.end());
  change({.argv = argv});
}

void end_rest(const std::string& name) { change({.argv = {"scontrol", "update", "JobId=" + name, "StartTime=now"}}); }

}  // namespace hostler::slurm
