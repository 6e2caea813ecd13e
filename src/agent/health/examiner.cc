#include "agent/health/examiner.h"

#include <fmt/core.h>

#include <thread>

#include "agent/health/results.h"

namespace hostler::agent {
namespace {

// For a probe to end the program that it waits for, and to say so itself.
constexpr Duration kGrace = 500ms;

std::future<rpc::HealthReport> start(const Probe& probe) {
  std::packaged_task<rpc::HealthReport()> task([probe] {
    try {
      return probe.run();
    } catch (const std::exception& error) {
      return not_run(probe.name, error.what());
    }
  });
  auto outcome = task.get_future();
  std::thread(std::move(task)).detach();
  return outcome;
}

void merge(const rpc::HealthReport& part, rpc::HealthReport& whole) {
  if (part.has_gpu_use()) whole.set_gpu_use(part.gpu_use());
  for (const rpc::CheckResult& result : part.results()) {
    const auto same = std::ranges::find(*whole.mutable_results(), result.name(), &rpc::CheckResult::name);
    if (same == whole.mutable_results()->end()) {
      *whole.add_results() = result;
    } else if (same->outcome() == rpc::CheckResult::PASSED ||
               (same->outcome() == rpc::CheckResult::NOT_RUN && result.outcome() == rpc::CheckResult::FAILED)) {
      *same = result;
    }
  }
}

}  // namespace

rpc::HealthReport Examiner::run(const std::vector<Probe>& probes, Duration limit) {
  const auto deadline = Clock::now() + limit + kGrace;
  for (const Probe& probe : probes) {
    auto& outcome = running_[{probe.name, probe.subject}];
    if (!outcome.valid() || outcome.wait_for(0ms) == std::future_status::ready) outcome = start(probe);
  }
  rpc::HealthReport report;
  for (const Probe& probe : probes) {
    auto& outcome = running_[{probe.name, probe.subject}];
    if (outcome.wait_until(deadline) == std::future_status::ready) {
      merge(outcome.get(), report);
    } else {
      merge(
          verdict(probe.name, fmt::format("{} does not answer within {}", probe.subject, format_duration(limit / 1s))),
          report);
    }
  }
  return report;
}

}  // namespace hostler::agent
