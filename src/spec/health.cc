#include "spec/health.h"

#include <fmt/core.h>

#include "base/time.h"
#include "spec/machines.h"
#include "spec/resolve.h"

namespace hostler {
namespace {

using Checks = model::HealthChecks;

constexpr int kDefaultInterval = 60;
constexpr int kDefaultTimeout = 60;

// A node set's settings go over the cluster's. Their lists add up, and of two scripts with one name the set's stays.
resolved::Health resolve_checks(const model::Cluster& spec, const Checks& own, bool on_hosts) {
  Checks given = spec.health_checks();
  if (own.has_interval()) given.clear_interval();
  if (own.has_timeout()) given.clear_timeout();
  given.MergeFrom(own);
  const auto allows = [&](Checks::NodeAction action) {
    return std::ranges::count(given.disabled_node_actions(), action) == 0;
  };

  resolved::Health health;
  health.set_standard_checks(!given.has_enable_standard_checks() || given.enable_standard_checks());
  if (!spec.orchestrator().slurm().disable_health_check_program()) {
    health.set_interval_seconds(given.has_interval() ? static_cast<int>(given.interval().seconds()) : kDefaultInterval);
  }
  health.set_timeout_seconds(given.has_timeout() ? static_cast<int>(given.timeout().seconds()) : kDefaultTimeout);
  health.set_cordon(allows(Checks::CORDON));
  health.set_reboot(health.cordon() && allows(Checks::REBOOT) && (!on_hosts || given.reboot_hosts()));
  health.set_recreate(health.cordon() && allows(Checks::RECREATE) && !on_hosts);

  std::map<std::string, model::HealthScript> scripts;
  for (const model::HealthScript& script : given.scripts()) scripts[script.name()] = script;
  for (auto& [name, script] : scripts) {
    script.set_script(runnable_script(script.script()));
    if (script.when() == model::HealthScript::WHEN_UNSPECIFIED) script.set_when(model::HealthScript::ALWAYS);
    *health.add_scripts() = std::move(script);
  }
  return health;
}

}  // namespace

void resolve_health(const model::Cluster& spec, resolved::Cluster& cluster) {
  const bool on_hosts = is_of_hosts(cluster);
  for (resolved::MachineGroup* group : {cluster.mutable_controller(), cluster.mutable_login()}) {
    *group->mutable_health() = resolve_checks(spec, {}, on_hosts);
    // They are about the nodes that run jobs.
    group->mutable_health()->clear_scripts();
  }
  for (int i = 0; i < cluster.node_sets_size(); ++i) {
    resolved::MachineGroup& set = *cluster.mutable_node_sets(i);
    *set.mutable_health() = resolve_checks(spec, spec.orchestrator().slurm().node_sets(i).health_checks(), on_hosts);
    const bool has_rdma_interface =
        std::ranges::any_of(set.cloud().options().network_interfaces(),
                            [](const auto& one) { return lower(one.nic_type()).ends_with("rdma"); });
    set.mutable_health()->set_rdma(has_rdma_interface);
  }
}

bool checks_before_jobs(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set) {
  const resolved::Health& health = node_set.health();
  // Only a host itself knows whether it has RDMA.
  const bool delicate = node_set.shape().gpu_count() > 0 || health.rdma() || is_of_hosts(cluster);
  const bool has_script = std::ranges::any_of(
      health.scripts(), [](const auto& script) { return script.when() != model::HealthScript::PERIODIC; });
  return health.cordon() && (has_script || (health.standard_checks() && delicate));
}

bool checks_before_jobs(const resolved::Cluster& cluster) {
  return std::ranges::any_of(cluster.node_sets(), [&](const auto& set) { return checks_before_jobs(cluster, set); });
}

std::string describe_health(const resolved::MachineGroup& group) {
  if (!group.has_health()) return {};
  const resolved::Health& health = group.health();
  Strings what;
  if (health.standard_checks()) what.emplace_back("standard");
  for (const model::HealthScript& script : health.scripts()) what.push_back("script " + script.name());
  Strings repairs{"drain", "restart"};
  if (health.reboot()) repairs.emplace_back("reboot");
  if (health.recreate()) repairs.emplace_back("replace");
  return fmt::format("{} {} (limit {}), then {}", what.empty() ? "no checks" : join(what, ", "),
                     health.interval_seconds() > 0 ? "every " + format_duration(health.interval_seconds())
                                                   : "at the start and before jobs",
                     format_duration(health.timeout_seconds()), health.cordon() ? join(repairs, ", ") : "only report");
}

}  // namespace hostler
