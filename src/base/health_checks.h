#pragma once

#include <algorithm>
#include <string>

#include "base/text.h"
#include "proto/health.pb.h"

// The names of hostler's own checks and kinds of fault. A script may take none of them.
namespace hostler::checks {

inline constexpr const char* kGpuCount = "gpu-count";
inline constexpr const char* kGpuEcc = "gpu-ecc";
inline constexpr const char* kGpuRemap = "gpu-remap";
inline constexpr const char* kGpuXid = "gpu-xid";
inline constexpr const char* kNvlink = "nvlink";
inline constexpr const char* kDcgm = "dcgm";
inline constexpr const char* kRdma = "rdma";
inline constexpr const char* kMounts = "mounts";
inline constexpr const char* kDisk = "disk";
// The steward's own findings.
inline constexpr const char* kUnresponsive = "unresponsive";
inline constexpr const char* kBadHost = "bad-host";
inline constexpr const char* kRequested = "requested";
inline constexpr const char* kLost = "lost";
inline constexpr const char* kPreempted = "preempted";
inline constexpr const char* kMaintenance = "maintenance";
inline constexpr const char* kReported = "reported";

// Null if none has.
inline const rpc::CheckResult* first_failure(const rpc::HealthReport& report) {
  const auto found = std::ranges::find(report.results(), rpc::CheckResult::FAILED, &rpc::CheckResult::outcome);
  return found == report.results().end() ? nullptr : &*found;
}

inline constexpr std::string_view kFailureOpening = "check ";

// "check gpu-ecc failed: GPU 0 has 2 uncorrected ECC errors"
inline std::string describe(const rpc::CheckResult& failure) {
  return std::string(kFailureOpening) + failure.name() + " failed: " + failure.message();
}

}  // namespace hostler::checks
