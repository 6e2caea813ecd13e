#pragma once

#include "agent/machine/journal.h"

// The Slurm and MUNGE services that a machine has of its own, or gets with its packages. hostler runs the same
// programs itself, on the same ports.
namespace hostler::agent {

// Stops and masks their units. Returns those that ran.
Strings mask_slurm_units(const Journal& journal);
// Ends daemons that no unit stands for. Returns their names. Not for a machine where hostler's own run.
Strings stop_stray_daemons();
// Once the masks are gone: starts what ran before, and disables what came with hostler's packages.
void restore_units(const Journal& journal);

// Kills every job step of this machine, with all that it has started.
void kill_jobs();

}  // namespace hostler::agent
