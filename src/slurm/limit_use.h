#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slurm/jobs.h"

// The limits that slurmctld holds a job to, and how much of each is in use.
namespace hostler::slurm {

struct LimitUse {
  // "QOS example1", "account physics" or "user ada".
  std::string owner;
  // As scontrol names it: MaxTRESPU, GrpJobs.
  std::string name;
  // "gres/gpu"; empty for a limit on jobs or time.
  std::string resource;
  std::string limit;
  // Empty for a limit on each job alone.
  std::string used;
  bool operator==(const LimitUse&) const = default;
};

// From `scontrol show assoc_mgr`: the limits that are set on these QOS for the job's user and account, and on the
// job's association and the accounts above it.
std::vector<LimitUse> parse_limits(std::string_view output, const JobDetail& job, const std::string& uid,
                                   const std::vector<std::string>& qos_names);
std::vector<LimitUse> read_limits(const JobDetail& job);

// Whether the limit can be what a job's reason, such as QOSMaxGRESPerUser, speaks of.
bool explains(const LimitUse& limit, std::string_view reason);

}  // namespace hostler::slurm
