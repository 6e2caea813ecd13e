#pragma once

#include <array>

#include "base/error.h"

// The names under which counts are stored and shown.
namespace hostler::steward {

inline constexpr const char* kRepairs = "hostler_repairs_total";
inline constexpr const char* kFaults = "hostler_faults_total";
inline constexpr const char* kProviderErrors = "hostler_provider_errors_total";
inline constexpr const char* kBootBuckets = "hostler_node_boot_seconds_bucket";
inline constexpr const char* kBootCount = "hostler_node_boot_seconds_count";
inline constexpr const char* kBootSum = "hostler_node_boot_seconds_sum";

// In seconds, from a sandbox's boot to that of a bare-metal GPU machine.
inline constexpr std::array kBootBounds{2, 5, 15, 30, 60, 120, 180, 300, 600, 1200, 1800};

inline constexpr std::array kRepairActions{"restart", "reboot", "replace"};
inline constexpr std::array kProviderErrorKinds{"no_capacity", "quota", "denied", "transient", "other"};

inline const char* provider_error_label(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kNoCapacity:
      return "no_capacity";
    case ErrorKind::kQuota:
      return "quota";
    case ErrorKind::kDenied:
    case ErrorKind::kUnauthenticated:
      return "denied";
    case ErrorKind::kTransient:
      return "transient";
    default:
      return "other";
  }
}

}  // namespace hostler::steward
