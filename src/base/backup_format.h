#pragma once

#include <cstddef>

// A backup is a gzipped tar file.
namespace hostler::backup {

inline constexpr int kFormat = 1;
// Its first members. The first has the format and the time, in Unix seconds, on a line each.
inline constexpr const char* kLabel = "hostler-backup";
inline constexpr const char* kRecord = "cluster.json";

inline constexpr size_t kPieceBytes = 8 << 20;

}  // namespace hostler::backup
