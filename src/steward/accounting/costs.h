#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/usage.pb.h"
#include "slurm/job_records.h"
#include "steward/accounting/rates.h"

// Turns job records and rates into hours and money. Pure.
namespace hostler::steward {

// In Unix seconds, without `until` itself.
struct Window {
  int64_t since = 0;
  int64_t until = 0;
};

struct Charge {
  double node_hours = 0;
  double cost = 0;
};

// By node set. A job pays for the largest of its shares of its nodes' CPUs, memory and GPUs.
std::map<std::string, Charge> charges_of(const slurm::JobRecord& job, const std::string& cluster,
                                         const RateHistory& history, Window window);

// The account and those above it in the file, without Slurm's root unless it is the account.
class Lineages {
 public:
  explicit Lineages(const resolved::Accounting& accounting);
  Strings of(const std::string& account) const;

 private:
  std::map<std::string, std::string> parents_;
};

// All but the budgets.
rpc::Usage summarise_usage(const std::vector<slurm::JobRecord>& jobs, const resolved::Cluster& cluster,
                           const RateHistory& history, Window window);

}  // namespace hostler::steward
