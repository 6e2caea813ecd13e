#pragma once

namespace hostler::agent {

// Slurm's prolog: checks the node for the job in $SLURM_JOB_ID. If a check fails, it drains the node, takes the job off
// all of its nodes, and returns false.
bool check_before_job();

}  // namespace hostler::agent
