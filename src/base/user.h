#pragma once

#include <optional>
#include <string>

namespace hostler {

// The name of the user who runs this process.
std::string caller_login();

// Absent if unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace hostler
