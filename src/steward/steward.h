#pragma once

namespace hostler::steward {

// On the controller: owns the cluster's other machines, with or without a director.
[[noreturn]] void run_steward();

}  // namespace hostler::steward
