#pragma once

#include <algorithm>
#include <filesystem>

namespace hostler {

// Whether `path` is the folder or lies in it, by their names alone.
inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace hostler
