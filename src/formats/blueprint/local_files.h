#pragma once

#include <string>

#include "base/files.h"

namespace hostler::blueprint {

// Why a blueprint without a folder cannot name one.
inline constexpr const char* kNoLocalFiles =
    "a pasted blueprint has no files beside it; deploy it with `hostler deploy FILE`, or paste what `hostler expand "
    "FILE` prints";

// A file that a blueprint names. One that is missing, is no plain file or passes 10 MB is thrown as kInvalid.
std::string read_local_file(const fs::path& path);

}  // namespace hostler::blueprint
