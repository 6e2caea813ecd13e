#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads what NVIDIA's tools and the kernel say of the GPUs' health. A fault is one line, and empty for none.
namespace hostler::nvidia {

struct GpuHealth {
  std::string bus;
  // Each is absent where the GPU does not tell.
  std::optional<int64_t> uncorrected_errors;
  std::optional<bool> remapping_failed;
  std::optional<int64_t> use_percent;
};

// The output of `nvidia-smi -q`, whole or with `-d ECC,ROW_REMAPPER,UTILIZATION`.
std::vector<GpuHealth> read_health(std::string_view details);

// The output of `nvidia-smi nvlink -s`. Cards without a bridge have no active link, so a GPU is held to its like.
std::string nvlink_fault(std::string_view status);

// Records of /dev/kmsg, one a line. Only those later than so many microseconds after the boot count, and only the
// errors that a program cannot cause.
std::string xid_fault(std::string_view kernel_log, int64_t after_microseconds);

// The table of `dcgmi diag`.
std::string dcgm_fault(std::string_view table);

}  // namespace hostler::nvidia
