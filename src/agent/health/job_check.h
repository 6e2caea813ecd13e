#pragma once

namespace hostler::agent {

// Slurm's prolog: checks the node for the job in $SLURM_JOB_ID. If a check fails, it drains the node and takes the job
// off all of its nodes. It returns false only if that did not work, because slurmd answers a failed prolog by
// requeueing the job every 15 seconds until that succeeds, which would hit the job's next run.
bool check_before_job();

}  // namespace hostler::agent
