#pragma once

#include "base/text.h"

namespace hostler::cli {

// Returns the exit status: 0 done, 1 failed, 2 bad input.
int run(const Strings& arguments);

}  // namespace hostler::cli
