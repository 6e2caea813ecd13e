#pragma once

#include <functional>
#include <string>
#include <vector>

#include "burn_in/login_shell.h"
#include "slurm/nodes.h"

namespace hostler::burn_in {

// For the LoginShell that the rest of this file uses. It gives scripts `$work`, a folder that all nodes share.
std::string slurm_prelude();

slurm::NodeStates read_node_states(LoginShell& shell);

struct JobStep {
  Strings nodes;
  // Words for the shell on the login node: srun's options, and then the command.
  std::string words;
  int limit_seconds = 0;
};

struct StepResult {
  // Lines with results come first. Comments and all but the first other lines are left out.
  Strings lines;
  int status = 0;
  // The limit that it ran into, or 0.
  int exceeded_seconds = 0;
};

struct AllocationRequest {
  std::string partition;
  Strings nodes;
  int gpus_per_node = 0;
  int64_t limit_seconds = 0;
  // How long Slurm may take to grant it.
  int64_t patience_seconds = 0;
};

// One Slurm job that has the nodes to itself, so that no other job comes between two rounds. Each test is a step of it.
class Allocation {
 public:
  Allocation(LoginShell& shell, const AllocationRequest& request);

  // So many at a time. Throws if the job has ended, since its steps then fail through no fault of their nodes.
  std::vector<StepResult> run(const std::vector<JobStep>& steps, size_t at_once,
                              const std::function<void(size_t ended)>& progress);
  // The shell's end does this too.
  void release();

 private:
  LoginShell& shell_;
  std::string job_;
};

}  // namespace hostler::burn_in
