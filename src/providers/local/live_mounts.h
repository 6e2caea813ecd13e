#pragma once

#include <vector>

#include "base/process.h"
#include "providers/local/runc_config.h"

namespace hostler::local {

// Changes the writable folders that a running sandbox has bound. Each list has a folder before those inside it.
void rebind(const Process& sandbox, const Strings& old_targets, const std::vector<Bind>& new_binds);

}  // namespace hostler::local
