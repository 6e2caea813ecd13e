#include "steward/health/explain_health.h"

#include <fmt/core.h>

#include "base/health_checks.h"
#include "base/time.h"

namespace hostler::steward {
namespace {

constexpr size_t kMostTold = 3;

std::string tried_text(const rpc::Repair& repair) {
  if (repair.failed_replacements() > 0) {
    return fmt::format("It has been replaced {}, to no avail.", counted(repair.failed_replacements(), "time"));
  }
  if (repair.under_way() || repair.stage() < rpc::Repair::RESTARTED) return {};
  return repair.stage() == rpc::Repair::RESTARTED ? "A restart did not help."
                                                  : "Neither a restart nor a reboot helped.";
}

}  // namespace

void add_node_health(const rpc::Node& node, const rpc::MachineRecord& record, const std::string& cluster,
                     const std::vector<rpc::Fault>& faults, rpc::Explanation& answer) {
  for (const rpc::CheckResult& result : node.checks()) {
    if (result.outcome() == rpc::CheckResult::NOT_RUN) {
      answer.add_details(fmt::format("Check {} did not run: {}.", result.name(), result.message()));
    } else if (answer.summary().find(checks::describe(result)) == std::string::npos) {
      answer.add_details(fmt::format("Its {}.", checks::describe(result)));
    }
  }
  if (const std::string tried = tried_text(record.repair()); !tried.empty()) answer.add_details(tried);
  for (size_t i = 0; i < std::min(kMostTold, faults.size()); ++i) {
    const rpc::Fault& fault = faults[i];
    const bool on_other_host = !fault.host().empty() && fault.host() != node.name();
    answer.add_details(fmt::format("At {}{}: {}.", format_time(fault.time().seconds()),
                                   on_other_host ? ", on host " + fault.host() : "", fault.message()));
  }
  if (!record.has_repair() || record.repair().requested() || node.unreachable() || !node.hardware_change().empty())
    return;
  answer.set_remedy(
      fmt::format("It returns by itself once its checks pass. To have them run now, and to clear its host's record:\n"
                  "hostler nodes resume {} {}",
                  cluster, node.name()));
}

void add_job_faults(const std::vector<rpc::Fault>& faults, rpc::Explanation& answer) {
  for (size_t i = 0; i < std::min(kMostTold, faults.size()); ++i) {
    answer.add_details(fmt::format("It was hit at {} by a fault of {}: {}.", format_time(faults[i].time().seconds()),
                                   faults[i].node(), faults[i].message()));
  }
  if (faults.size() > kMostTold)
    answer.add_details(fmt::format("{} hit it in all.", counted(std::ssize(faults), "fault")));
}

}  // namespace hostler::steward
