#pragma once

namespace hostler::agent {

// Brings this machine to what the steward orders, and keeps it there. On the controller it runs the steward too.
[[noreturn]] void run_agent(bool controller);

}  // namespace hostler::agent
