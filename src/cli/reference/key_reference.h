#pragma once

#include <string>

namespace hostler::cli {

// docs/keys.md: every key of the cluster file with its type, from the model that files are read into.
std::string key_reference();

}  // namespace hostler::cli
