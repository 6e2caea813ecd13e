#pragma once

#include <string>

#include "base/files.h"

namespace hostler::blueprint {

// A file that a blueprint names. One that is missing, is no plain file or passes 10 MB is thrown as kInvalid.
std::string read_local_file(const fs::path& path);

}  // namespace hostler::blueprint
