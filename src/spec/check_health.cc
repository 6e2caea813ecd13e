#include <fmt/core.h>

#include <array>

#include "base/health_checks.h"
#include "spec/checker.h"
#include "spec/hosts.h"

namespace hostler {
namespace {

constexpr int kMostScripts = 20;
constexpr std::array<std::string_view, 16> kTakenNames{
    checks::kGpuCount, checks::kGpuEcc,       checks::kGpuRemap,    checks::kGpuXid,
    checks::kNvlink,   checks::kDcgm,         checks::kRdma,        checks::kMounts,
    checks::kDisk,     checks::kUnresponsive, checks::kBadHost,     checks::kRequested,
    checks::kLost,     checks::kPreempted,    checks::kMaintenance, checks::kReported};

void check_scripts(const std::string& path, const model::HealthChecks& given, Checker& check) {
  if (given.scripts_size() > kMostScripts) {
    return check.fault(path, fmt::format("has {} scripts, and may have {}", given.scripts_size(), kMostScripts));
  }
  Ids names;
  for (int i = 0; i < given.scripts_size(); ++i) {
    const std::string at = element(path, i);
    const model::HealthScript& script = given.scripts(i);
    if (check.required(at + ".script", !trim(script.script()).empty())) check.script(at + ".script", script.script());
    if (!check.label(at + ".name", script.name())) continue;
    if (std::ranges::count(kTakenNames, script.name()) > 0) {
      check.fault(at + ".name", quote(script.name()) + " is one of hostler's own; choose another name");
    } else if (!names.insert(script.name()).second) {
      check.fault(at + ".name", quote(script.name()) + " is the name of an earlier script");
    }
  }
}

void check_settings(const std::string& path, const model::HealthChecks& given, const model::Cluster& spec,
                    Checker& check) {
  for (int i = 0; i < given.disabled_node_actions_size(); ++i) {
    if (given.disabled_node_actions(i) != model::HealthChecks::NODE_ACTION_UNSPECIFIED) continue;
    check.fault(element(path + ".disabledNodeActions", i), "must be CORDON, REBOOT or RECREATE");
  }
  if (given.has_interval()) check.duration(path + ".interval", given.interval(), 1, 24 * 3600);
  if (given.has_interval() && spec.orchestrator().slurm().disable_health_check_program()) {
    check.fault(path + ".interval", "cannot stand beside disableHealthCheckProgram, which ends the rounds of checks");
  }
  if (given.has_timeout()) check.duration(path + ".timeout", given.timeout(), 1, 600);
  if (given.has_reboot_hosts() && !is_for_hosts(spec)) {
    check.fault(path + ".rebootHosts", "is for the hosts provider; elsewhere, list REBOOT in disabledNodeActions");
  }
  check_scripts(path + ".scripts", given, check);
}

}  // namespace

void check_health(const model::Cluster& spec, Checker& check) {
  check_settings("healthChecks", spec.health_checks(), spec, check);
  const auto& node_sets = spec.orchestrator().slurm().node_sets();
  for (int i = 0; i < node_sets.size(); ++i) {
    check_settings(element("orchestrator.slurm.nodeSets", i) + ".healthChecks", node_sets[i].health_checks(), spec,
                   check);
  }
}

}  // namespace hostler
