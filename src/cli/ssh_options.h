#pragma once

#include <string>

#include "api/home.h"
#include "base/text.h"

namespace hostler::cli {

// The lines of ssh_config that reach a cluster's machine, named as the host, through the director.
Strings ssh_options(const api::Home& home, const std::string& cluster);

}  // namespace hostler::cli
