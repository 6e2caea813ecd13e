#pragma once

#include <string>

#include "base/text.h"

namespace hostler::agent {

inline constexpr const char* kUnitFolder = "/etc/systemd/system";

// Whether it runs this machine.
bool has_systemd();
// Throws what systemctl says.
void systemctl(const Strings& arguments);
// Those of the units that run, or are about to.
Strings active_units(const Strings& units);

}  // namespace hostler::agent
