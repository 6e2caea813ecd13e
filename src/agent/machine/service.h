#pragma once

#include "agent/machine/journal.h"

// The agent as a real machine's service: systemd's, or a detached process where there is no systemd.
namespace hostler::agent {

// Returns whether the unit is new or has changed.
bool install_unit(const Journal& journal);
bool service_runs();
// Leaves an agent that runs as it is.
void start_service();
// The agent alone: daemons and jobs go on, and the next agent takes them over.
void stop_service();

// The service itself. A detached one restarts the agent whenever it ends.
[[noreturn]] void run_service(bool detached);

// Ends the daemons, each before those that it needs, and a start-up script that still runs.
void stop_daemons();
// After the agent has ended. If the machine is going down, the daemons save their state while they still have disks.
void after_service();

}  // namespace hostler::agent
