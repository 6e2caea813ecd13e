#include "slurm/job_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/process.h"
#include "spec/hostlist.h"
#include "spec/limits.h"

namespace hostler::slurm {
namespace {

// Memory may have a unit, and is in MiB without one.
double amount_of(const Limits& tres, const std::string& name) {
  const std::string text = limit_value(tres, name);
  const size_t unit = text.empty() ? std::string::npos : std::string_view("MGTP").find(text.back());
  return std::ldexp(std::strtod(text.c_str(), nullptr), unit == std::string::npos ? 0 : 10 * static_cast<int>(unit));
}

}  // namespace

std::vector<JobRecord> parse_job_records(std::string_view output) {
  std::vector<JobRecord> records;
  for (const std::string& line : split(printable(output), '\n')) {
    const Strings fields = split(line, '|');
    if (fields.size() != 8 || !parse_int(fields[2]) || fields[4].starts_with("None") || fields[5].empty()) continue;
    const Limits tres = tres_amounts(fields[5]);
    records.push_back({.user = fields[0],
                       .account = fields[1],
                       .start = *parse_int(fields[2]),
                       .end = parse_int(fields[3]).value_or(INT64_MAX),
                       .nodes = expand_hostlist(fields[4]),
                       .cpus = amount_of(tres, "cpu"),
                       .memory_mib = amount_of(tres, "mem"),
                       .gpus = amount_of(tres, "gres/gpu"),
                       .id = fields[6],
                       .state = fields[7].substr(0, fields[7].find(' '))});
  }
  return records;
}

std::vector<JobRecord> read_job_records(int64_t since, int64_t until) {
  // "uts" marks Unix seconds, of which sacct refuses small numbers.
  constexpr int64_t kEarliest = 1'000'000;
  // The states are those that a job had within the period. Without them sacct omits a run during which it was held.
  return parse_job_records(run_checked(
      {.argv = {"sacct", "--allusers", "--allocations", "--duplicates", "--noheader", "--parsable2", "--noconvert",
                "--state=RUNNING,SUSPENDED", fmt::format("--starttime=uts{}", std::max(since - 1, kEarliest)),
                fmt::format("--endtime=uts{}", std::max(until, kEarliest) + 1),
                "--format=User,Account,Start,End,NodeList,AllocTRES,JobIDRaw,State"},
       .env = {"SLURM_TIME_FORMAT=%s"},
       .timeout = 10min}));
}

}  // namespace hostler::slurm
