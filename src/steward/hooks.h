#pragma once

#include <string>

#include "base/workers.h"
#include "steward/status_board.h"

// The programs that slurmctld runs, and the steward's side of them. They carry no orders: they make the
// steward look at Slurm now, so one that is lost, or forged by Slurm's user, changes nothing.
namespace hostler::steward {

// Returns when these nodes are in service, one has failed, or there is no steward. It never fails.
void call_hook(const std::string& hostlist);

[[noreturn]] void serve_hooks(StatusBoard& board, Doorbell& loop);

}  // namespace hostler::steward
