#include "director/plan.h"

#include <fmt/core.h>

#include <set>

#include "base/json.h"
#include "director/plan_changes.h"
#include "slurm/config.h"
#include "spec/machines.h"
#include "spec/places.h"
#include "spec/warnings.h"

namespace hostler::director {
namespace {

[[noreturn]] void refuse(const std::string& message, const std::string& hint) {
  throw Error(ErrorKind::kInvalid, message, hint);
}

std::string how_to_start_anew(const resolved::Cluster& cluster) {
  return fmt::format("Use --name for a second cluster, or `hostler delete {} --keep-storage` first.", cluster.name());
}

void require_unprotected(const resolved::Storage& storage, std::string_view threat) {
  if (!storage.deletion_protection() || storage.existing()) return;
  const std::string& reason = storage.protection_reason();
  throw Error(ErrorKind::kWrongState,
              fmt::format("{} the storage {}, which is protected from deletion{}", threat, storage.id(),
                          reason.empty() ? "" : " (" + quote(reason) + ")"),
              "To lift that, remove its deletionProtection (in a blueprint, deletion_protection) and deploy.\n"
              "`hostler delete --keep-storage` deletes a cluster and leaves its storage.");
}

bool same_resource(const resolved::Storage& a, const resolved::Storage& b) {
  return a.kind() == b.kind() && a.resource() == b.resource() && a.existing() == b.existing() &&
         a.random_suffix() == b.random_suffix();
}

std::optional<api::Price> price_of(const resolved::Cluster& cluster) {
  api::Price price;
  for (const auto& set : cluster.node_sets()) {
    price.set_static_per_hour(price.static_per_hour() + (set.price_per_hour() * set.static_count()));
    price.set_most_per_hour(price.most_per_hour() +
                            (set.price_per_hour() * (set.static_count() + set.dynamic_count())));
  }
  return price.most_per_hour() > 0 ? std::optional(price) : std::nullopt;
}

void add_prices(const resolved::Cluster* before, const resolved::Cluster& after, api::Plan& plan) {
  const auto was = before != nullptr ? price_of(*before) : std::nullopt;
  const auto is = price_of(after);
  if (!was && !is) return;
  if (before != nullptr) *plan.mutable_price_before() = was.value_or(api::Price());
  *plan.mutable_price_after() = is.value_or(api::Price());
}

// The first way in which the update touches the job, if there is one.
void add_job_effect(const rpc::Job& job, const NodeFates& fates, const resolved::Cluster& after, api::Plan& plan) {
  std::string cause;
  const bool partition_stays = std::ranges::any_of(job.partitions(), [&](const std::string& id) {
    return std::ranges::find(after.partitions(), id, &resolved::Partition::id) != after.partitions().end();
  });
  if (!partition_stays) cause = fmt::format("partition {} goes", join(job.partitions(), ","));
  for (const std::string& node : job.nodes()) {
    if (!cause.empty()) break;
    if (fates.removed.contains(node)) cause = node + " goes";
    if (job.running() && fates.rebuilt.contains(node)) cause = node + " is rebuilt";
    if (job.running() && fates.changed.contains(node)) cause = node + " is changed";
  }
  int most_nodes = 0;
  for (const std::string& id : job.partitions()) most_nodes = std::max(most_nodes, partition_size(after, id));
  if (cause.empty() && !job.running() && job.node_count() > most_nodes) {
    cause = fmt::format("it needs {}, and {} {} left", counted(job.node_count(), "node"), most_nodes,
                        most_nodes == 1 ? "is" : "are");
  }
  if (cause.empty()) return;
  api::JobEffect& effect = *plan.add_jobs();
  effect.set_id(job.id());
  effect.set_user(job.user());
  effect.set_cause(cause);
  effect.set_kind(!job.running()     ? api::JobEffect::DROPPED
                  : after.no_drain() ? api::JobEffect::INTERRUPTED
                                     : api::JobEffect::AWAITED);
}

}  // namespace

bool differs(const resolved::Cluster& before, const resolved::Cluster& after) {
  resolved::Cluster alike = after;
  alike.set_no_drain(before.no_drain());
  alike.set_ignore_windows(before.ignore_windows());
  return !same_message(before, alike);
}

void require_deletable(const resolved::Cluster& cluster) {
  for (const resolved::Storage& storage : cluster.storage()) require_unprotected(storage, cluster.name() + " has");
}

void require_same_provider(const resolved::Cluster& before, const resolved::Cluster& after) {
  if (before.provider() == after.provider()) return;
  refuse(fmt::format("{} runs on the provider {}, and cannot move to {}", before.name(), before.provider(),
                     after.provider()),
         how_to_start_anew(before));
}

void require_changeable(const resolved::Cluster& before, const resolved::Cluster& after) {
  require_same_provider(before, after);
  const std::string anew = how_to_start_anew(before);
  if (before.prefer_slurm_auth() != after.prefer_slurm_auth()) {
    refuse("auth (a blueprint's enable_slurm_auth) is fixed when a cluster is made", anew);
  }
  if (before.internet() != after.internet()) refuse("local.internet is fixed when a cluster is made", anew);
  if (before.image() != after.image()) refuse("local.image is fixed when a cluster is made", anew);
  if (!same_message(data_centre_layout(before), data_centre_layout(after)))
    refuse("local.topology is fixed when a cluster is made", anew);
  if (!std::ranges::equal(before.host_mounts(), after.host_mounts(), same_message)) {
    refuse("local.mounts is fixed when a cluster is made", anew);
  }
  if (home_storage(before) != home_storage(after)) {
    refuse(fmt::format("/home is on the storage {}, and cannot move to {}", home_storage(before), home_storage(after)),
           anew);
  }
  for (const resolved::Storage& storage : before.storage()) {
    const auto now = std::ranges::find(after.storage(), storage.id(), &resolved::Storage::id);
    if (now == after.storage().end()) require_unprotected(storage, "the file drops");
    if (now == after.storage().end() || same_resource(storage, *now)) continue;
    refuse(fmt::format("the storage {} is {}, and cannot become another resource", storage.id(), storage.resource()),
           "Give the new storage an id of its own.");
  }
}

api::Plan make_plan(const resolved::Cluster* before, const resolved::Cluster& after, const rpc::JobList& jobs) {
  api::Plan plan;
  plan.set_cluster(after.name());
  plan.set_provider(after.provider());
  plan.set_action(before == nullptr         ? api::Plan::CREATE
                  : differs(*before, after) ? api::Plan::UPDATE
                                            : api::Plan::KEEP);
  for (const std::string& warning : setting_warnings(after)) plan.add_warnings(warning);
  if (plan.action() == api::Plan::KEEP) {
    if (after.no_drain())
      plan.add_warnings("Any node that an earlier update still drains goes now, and its jobs are requeued or ended.");
    return plan;
  }

  const NodeFates fates = add_changes(before != nullptr ? *before : resolved::Cluster(), after, plan);
  add_prices(before, after, plan);
  if (before == nullptr) return plan;
  if (slurm::revision(*before, {}) != slurm::revision(after, {})) {
    plan.add_restarts("slurmctld");
    plan.add_restarts("slurmd");
  }
  for (const rpc::Job& job : jobs.jobs()) add_job_effect(job, fates, after, plan);
  return plan;
}

std::string base_of(const resolved::Cluster& cluster, const google::protobuf::Timestamp& update_time) {
  // A new label changes the time, and not the generation.
  return fmt::format("{}.{}.{}.{}", cluster.uid(), cluster.generation(), update_time.seconds(), update_time.nanos());
}

Error data_loss_error(const api::Plan& plan) {
  Strings ids;
  for (const api::Change& change : plan.changes()) {
    if (change.kind() == "storage" && change.detail().starts_with(kDeletesFiles)) ids.push_back(change.name());
  }
  return {ErrorKind::kInvalid,
          fmt::format("the file drops the storage {}, whose files would be deleted", join(ids, ", ")),
          "Put it back in the file, or pass --delete-data."};
}

}  // namespace hostler::director
