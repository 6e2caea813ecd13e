#pragma once

#include <set>
#include <string>
#include <vector>

#include "slurm/accounting_plan.h"
#include "steward/state.h"

namespace hostler::steward {

// Brings Slurm's accounting to the cluster file, and remembers which subjects are the file's.
class Bookkeeper {
 public:
  struct Outcome {
    // What still differs, and what sacctmgr said.
    std::string problem;
    Strings undeclared;
  };

  explicit Bookkeeper(State& state) : state_(state) {}

  // `closed` are the accounts that may start no job.
  Outcome reconcile(const resolved::Cluster& cluster, const std::set<std::string>& closed);

 private:
  std::string apply_changes(const std::string& cluster, const slurm::Books& wanted, slurm::Books& observed);
  // Returns what could not be removed yet.
  slurm::Subjects apply_removals(const std::string& cluster, const slurm::Books& wanted,
                                 const slurm::Subjects& declared, slurm::Books& observed);
  // One event for the texts that were not in the series last time.
  void announce_new(const std::string& series, const std::set<std::string>& texts, const std::string& lead);

  State& state_;
  // What Slurm was last seen to agree with. Any difference from it was made by hand.
  slurm::Books agreed_;
};

}  // namespace hostler::steward
