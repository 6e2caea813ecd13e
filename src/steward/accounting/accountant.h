#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "base/workers.h"
#include "steward/accounting/bookkeeper.h"
#include "steward/accounting/budgets.h"

namespace hostler::steward {

// Keeps Slurm's accounting as the file wants it and watches the budgets, on a thread of its own.
class Accountant {
 public:
  // Rings `loop` when it has something new for the status.
  Accountant(State& state, Doorbell& loop);
  ~Accountant();

  // After each of the loop's observations. `slurm_is_up`: slurmctld answers, with this generation's users and files.
  void observe(std::shared_ptr<const resolved::Cluster> cluster, bool slurm_is_up, const Strings& running_machines);

  // Sets the budgets, what is undeclared and any problem. True if Slurm has the accounting of the status's generation.
  bool report(rpc::ClusterStatus& status);

  // From any thread.
  rpc::Usage usage(const rpc::UsageRequest& request);

 private:
  struct Findings {
    int64_t applied_generation = 0;
    int64_t tried_generation = 0;
    Bookkeeper::Outcome outcome;
    std::vector<rpc::BudgetStatus> budgets;
  };

  void run(const std::stop_token& stop);
  // Returns whether all is well.
  bool pass(const resolved::Cluster& cluster);
  void announce_budgets(const std::vector<rpc::BudgetStatus>& budgets, const std::set<std::string>& closed);
  void save_rates();
  RateHistory history();

  State& state_;
  Doorbell& loop_;
  Doorbell doorbell_;
  Bookkeeper bookkeeper_{state_};
  BudgetMeter meter_{slurm::read_job_records};
  int failures_ = 0;
  int64_t rates_saved_at_ = 0;

  std::mutex mutex_;
  std::shared_ptr<const resolved::Cluster> cluster_;
  bool slurm_is_up_ = false;
  RateHistory history_;
  RateHistory unsaved_rates_;
  Findings findings_;

  std::jthread thread_;
};

}  // namespace hostler::steward
