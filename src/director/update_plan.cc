#include "director/update_plan.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json.h"
#include "director/plan.h"
#include "director/steward_client.h"
#include "director/steward_features.h"
#include "director/windows.h"
#include "spec/machines.h"
#include "spec/windows.h"

namespace hostler::director {
namespace {

constexpr const char* kOlderSteward =
    "An older hostler runs this cluster. Settings that are newer than it take effect only once the cluster runs this "
    "one: with this deploy or, for a local cluster, after its next restart.";

// The steward's cluster without what the steward added, and numbered so that it can be compared.
resolved::Cluster as_planned(resolved::Cluster active, int64_t generation) {
  active.clear_held_nodes();
  active.clear_held_partitions();
  active.set_generation(generation);
  return active;
}

}  // namespace

api::Plan plan_update(const stored::Cluster& before, const stored::Cluster& after, const ProviderSite& site) {
  require_changeable(before.resolved(), after.resolved());
  const StewardClient steward(make_provider(before.resolved(), site), 3s);
  resolved::Cluster running = before.resolved();
  rpc::JobList jobs;
  Strings warnings;
  bool heeds_windows = true;
  try {
    const rpc::ClusterStatus status = steward.informed_status(3s);
    if (status.edition() > kStewardEdition) {
      throw Error(ErrorKind::kInvalid,
                  "a newer hostler runs this cluster, and a deploy would put this one in its place",
                  "Use the newer hostler.");
    }
    if (!status.problem().empty() && status.generation() != 0 && status.generation() < running.generation()) {
      warnings.push_back(fmt::format("The last deploy did not take effect, so this plan starts from generation {}.",
                                     status.generation()));
      running = as_planned(steward.active(), running.generation());
    } else if (status.has_update_waits_until()) {
      warnings.push_back(
          fmt::format("The last update {}. This one takes its place, so the plan starts from generation {}.",
                      window_wait_text(status.update_waits_until()), status.generation()));
      running = as_planned(steward.active(), running.generation());
    }
    if (differs(running, after.resolved())) {
      if (!status.nodes().empty() && status.edition() < kStewardEdition) warnings.emplace_back(kOlderSteward);
      heeds_windows = status.nodes().empty() || features::kWindows.is_in(status);
      steward.check(after.resolved());
      jobs = steward.jobs();
    }
  } catch (const Error& error) {
    // A cluster that is broken must take the deploy that mends it.
    if (error.kind() == ErrorKind::kInvalid) throw;
    if (differs(running, after.resolved()))
      warnings.push_back(fmt::format("The jobs that this affects are not known: {}.", error.what()));
  }
  api::Plan plan = make_plan(&running, after.resolved(), jobs);
  for (const std::string& warning : warnings) plan.add_warnings(warning);
  if (const int64_t until = next_window(after.resolved(), unix_seconds());
      until != 0 && heeds_windows && is_disruptive(running, after.resolved())) {
    plan.mutable_waits_until()->set_seconds(until);
    // Other jobs will run by then.
    plan.clear_jobs();
  }
  if (!differs(before.resolved(), after.resolved()) && !same_message(before.spec(), after.spec())) {
    plan.add_notes("the spec differs only in ways that change nothing here; it is stored as given");
  }
  plan.set_base(base_of(before.resolved(), before.update_time()));
  return plan;
}

}  // namespace hostler::director
