#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "steward/accounting/costs.h"

namespace hostler::steward {

// The calendar period around `now`, in UTC. Weeks start on Monday, and the total never ends.
Window budget_period(model::Budget::Period period, int64_t now);

// Measures spending against budgets. It sums a period's older jobs once, and after that reads only recent ones.
class BudgetMeter {
 public:
  using JobReader = std::function<std::vector<slurm::JobRecord>(int64_t since, int64_t until)>;

  explicit BudgetMeter(JobReader read_jobs) : read_jobs_(std::move(read_jobs)) {}

  std::vector<rpc::BudgetStatus> measure(const resolved::Cluster& cluster, const RateHistory& history, int64_t now);

 private:
  using Spending = std::map<std::string, double>;

  struct Tally {
    int64_t settled_until = 0;
    // By the jobs' own accounts, so that it holds when the tree changes.
    Spending settled;
  };

  JobReader read_jobs_;
  // By the period's start.
  std::map<int64_t, Tally> tallies_;
  int64_t last_measured_ = 0;
};

}  // namespace hostler::steward
