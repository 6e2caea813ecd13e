#include "agent/health/gpu_probes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "agent/health/results.h"
#include "base/health_checks.h"
#include "hardware/gpu_health.h"

namespace hostler::agent {
namespace {

constexpr const char* kNoNvidiaSmi = "nvidia-smi is not installed";

Duration time_limit(const rpc::HealthOrders& orders) { return orders.settings().timeout_seconds() * 1s; }

std::optional<RunResult> ask_driver(const rpc::HealthOrders& orders, Strings words) {
  const auto program = orders.nvidia_smi().empty() ? find_program("nvidia-smi") : fs::path(orders.nvidia_smi());
  if (!program) return std::nullopt;
  words.insert(words.begin(), *program);
  return run({.argv = std::move(words), .timeout = time_limit(orders)});
}

// `fault_of` gives nothing for a GPU that does not tell.
template <typename Judge>
rpc::HealthReport judge_each(const char* check, const std::vector<nvidia::GpuHealth>& gpus, const char* untold,
                             Judge fault_of) {
  bool told = false;
  for (size_t i = 0; i < gpus.size(); ++i) {
    const std::optional<std::string> fault = fault_of(gpus[i]);
    told |= fault.has_value();
    if (fault && !fault->empty()) return verdict(check, fmt::format("GPU {} ({}) {}", i, gpus[i].bus, *fault));
  }
  return told ? verdict(check, "") : not_run(check, untold);
}

std::optional<std::string> ecc_fault(const nvidia::GpuHealth& gpu) {
  if (!gpu.uncorrected_errors) return std::nullopt;
  return *gpu.uncorrected_errors == 0 ? "" : "has " + counted(*gpu.uncorrected_errors, "uncorrected ECC error");
}

std::optional<std::string> remap_fault(const nvidia::GpuHealth& gpu) {
  if (!gpu.remapping_failed) return std::nullopt;
  return *gpu.remapping_failed ? "could not remap a bad row of its memory" : "";
}

void add_use(const std::vector<nvidia::GpuHealth>& gpus, rpc::HealthReport& report) {
  int64_t sum = 0;
  int64_t count = 0;
  for (const nvidia::GpuHealth& gpu : gpus) {
    sum += gpu.use_percent.value_or(0);
    count += gpu.use_percent ? 1 : 0;
  }
  if (count > 0) report.set_gpu_use(static_cast<int>(sum / count));
}

}  // namespace

rpc::HealthReport probe_gpus(const rpc::HealthOrders& orders) {
  const auto answer = ask_driver(orders, {"-q", "-d", "ECC,ROW_REMAPPER,UTILIZATION"});
  if (!answer) return not_run(checks::kGpuCount, kNoNvidiaSmi);
  const std::vector<nvidia::GpuHealth> gpus = nvidia::read_health(answer->out);
  const bool too_few = std::ssize(gpus) < orders.gpus();
  if (!answer->ok && (too_few || has_hung(*answer))) {
    return verdict(checks::kGpuCount, "nvidia-smi failed: " + complaint(*answer));
  }
  rpc::HealthReport report =
      verdict(checks::kGpuCount,
              too_few ? fmt::format("nvidia-smi finds {} of {}", gpus.size(), counted(orders.gpus(), "GPU")) : "");
  report.MergeFrom(judge_each(checks::kGpuEcc, gpus, "no GPU counts ECC errors", ecc_fault));
  report.MergeFrom(judge_each(checks::kGpuRemap, gpus, "no GPU remaps rows", remap_fault));
  add_use(gpus, report);
  return report;
}

rpc::HealthReport probe_nvlink(const rpc::HealthOrders& orders) {
  const auto answer = ask_driver(orders, {"nvlink", "-s"});
  if (!answer) return not_run(checks::kNvlink, kNoNvidiaSmi);
  if (has_hung(*answer)) return verdict(checks::kNvlink, "nvidia-smi failed: " + complaint(*answer));
  if (answer->out.find("B/s") == std::string::npos) return not_run(checks::kNvlink, "no GPU has an active NVLink");
  return verdict(checks::kNvlink, nvidia::nvlink_fault(answer->out));
}

rpc::HealthReport probe_xids(const rpc::HealthOrders& orders, const fs::path& kernel_log) {
  const Fd log(open(kernel_log.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!log) return not_run(checks::kGpuXid, "the kernel's log cannot be read");
  std::string records;
  std::array<char, 8192> record{};
  // EPIPE says that older records were overwritten meanwhile.
  for (ssize_t size = 0; (size = read(log.get(), record.data(), record.size())) > 0 || (size < 0 && errno == EPIPE);) {
    records.append(record.data(), std::max<ssize_t>(size, 0));
  }
  // The kernel stamps its records with the steady clock.
  const int64_t boot = unix_seconds() - (Clock::now().time_since_epoch() / 1s);
  return verdict(checks::kGpuXid, nvidia::xid_fault(records, (orders.resume_time() - boot) * 1'000'000));
}

rpc::HealthReport probe_dcgm(const rpc::HealthOrders& orders, const fs::path& lock) {
  // Jobs that start together would otherwise each wait for all before them.
  const auto held = try_lock(lock);
  if (!held) return not_run(checks::kDcgm, "it is running for another job");
  const RunResult answer = run({.argv = {"dcgmi", "diag", "-r", "1"}, .timeout = time_limit(orders)});
  const std::string fault = has_hung(answer) ? complaint(answer) : nvidia::dcgm_fault(answer.out);
  // As when its service does not run.
  return fault.empty() && !answer.ok ? not_run(checks::kDcgm, complaint(answer)) : verdict(checks::kDcgm, fault);
}

}  // namespace hostler::agent
