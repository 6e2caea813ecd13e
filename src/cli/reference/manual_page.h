#pragma once

#include "cli/reference/command_table.h"

namespace hostler::cli {

// hostler(1), in roff.
std::string manual_page(const CommandEntry& program, const std::string& version);

}  // namespace hostler::cli
