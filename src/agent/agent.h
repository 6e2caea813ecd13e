#pragma once

#include "base/program_watch.h"

namespace hostler::agent {

// Brings this machine to what the steward orders, and keeps it there. On the controller it runs the steward too.
[[noreturn]] void run_agent(bool controller, const ProgramWatch& program = {});

}  // namespace hostler::agent
