#pragma once

#include "base/process.h"
#include "base/side_effect.h"

namespace hostler::slurm {

// Runs one of Slurm's commands that changes something.
inline void change(const Command& command) {
  const SideEffect effect(join(command.argv, " "));
  run_checked(command);
}

}  // namespace hostler::slurm
