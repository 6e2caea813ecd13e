#include "director/deployer.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/json.h"
#include "director/plan.h"
#include "director/steward_client.h"
#include "spec/resolve.h"
#include "spec/validate.h"

namespace hostler::director {
namespace {

void require_valid(const Faults& faults) {
  if (faults.empty()) return;
  Strings lines;
  for (const Fault& fault : faults) lines.push_back(fmt::format("{}: {}", fault.path, fault.message));
  throw Error(ErrorKind::kInvalid, join(lines, "\n"));
}

// The uid and the generation stay for now, so that the two can be compared.
void inherit(const stored::Cluster& before, stored::Cluster& after) {
  resolved::Cluster& cluster = *after.mutable_resolved();
  cluster.set_uid(before.resolved().uid());
  cluster.set_generation(before.resolved().generation());
  *after.mutable_create_time() = before.create_time();
  *after.mutable_update_time() = before.update_time();
  for (const auto* list : {&before.dropped_storage(), &before.resolved().storage()}) {
    for (const resolved::Storage& storage : *list) {
      const bool stays =
          std::ranges::find(cluster.storage(), storage.id(), &resolved::Storage::id) != cluster.storage().end();
      if (!stays && !storage.existing()) *after.add_dropped_storage() = storage;
    }
  }
}

// The steward's cluster without what the steward added, and numbered so that it can be compared.
resolved::Cluster as_planned(resolved::Cluster active, int64_t generation) {
  active.clear_held_nodes();
  active.clear_held_partitions();
  active.set_generation(generation);
  return active;
}

// Those that the last deploy did not give already.
Strings new_notes(Strings notes, const std::optional<stored::Cluster>& before) {
  if (!before || !validate(before->spec()).empty()) return notes;
  for (const std::string& old : resolve(before->spec(), {.owner = before->resolved().owner()}).notes)
    std::erase(notes, old);
  return notes;
}

}  // namespace

stored::Cluster require_cluster(Store& store, const std::string& name) {
  if (auto cluster = store.cluster(name)) return std::move(*cluster);
  const auto meant = closest(name, store.cluster_names());
  throw Error(ErrorKind::kNotFound, "there is no cluster " + quote(name),
              meant ? fmt::format("Did you mean {}?", *meant) : "`hostler list` shows the clusters.");
}

void Deployer::require_prerequisites(const resolved::Cluster& cluster) const {
  Strings lacks;
  Strings remedies;
  for (const api::Finding& finding : check_provider(&cluster, site_)) {
    if (finding.ok()) continue;
    lacks.push_back(finding.message());
    remedies.push_back(finding.remedy());
  }
  if (lacks.empty()) return;
  throw Error(ErrorKind::kFailed, "this machine cannot run the cluster: " + join(lacks, "; "), join(remedies, "\n"));
}

api::Plan Deployer::plan_update(const stored::Cluster& before, const stored::Cluster& after) const {
  require_changeable(before.resolved(), after.resolved());
  const StewardClient steward(make_provider(before.resolved(), site_)->steward_socket(), 3s);
  resolved::Cluster running = before.resolved();
  rpc::JobList jobs;
  Strings warnings;
  try {
    const rpc::ClusterStatus status = steward.status();
    if (!status.problem().empty() && status.generation() != 0 && status.generation() < running.generation()) {
      warnings.push_back(fmt::format("The last deploy did not take effect, so this plan starts from generation {}.",
                                     status.generation()));
      running = as_planned(steward.active(), running.generation());
    }
    if (differs(running, after.resolved())) {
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
  if (!differs(before.resolved(), after.resolved()) && !same_message(before.spec(), after.spec())) {
    plan.add_notes("the file differs only in ways that change nothing here; it is stored as given");
  }
  plan.set_base(fmt::format("{}.{}", before.resolved().uid(), before.resolved().generation()));
  return plan;
}

api::DeployReply Deployer::deploy(const api::DeployRequest& request) {
  require_valid(validate(request.cluster()));
  require_valid(validate_owner(request.owner()));
  const std::string& name = request.cluster().name();
  operations_.revive(name);
  if (const auto start = operations_.running(name); start && start->now().verb() == "start") start->await_done(15s);

  const auto held = operations_.lock(name);
  const auto before = store_.cluster(name);
  for (const api::Operation& last : store_.operations(name, 1)) {
    if (last.verb() != "delete") continue;
    throw Error(ErrorKind::kConflict, name + " is being deleted",
                fmt::format("`hostler delete {}` finishes that.", name));
  }
  ResolveOptions options{.owner = request.owner(), .skip_scripts = request.skip_scripts()};
  if (before) options.owner.set_login(before->resolved().owner().login());
  Resolution resolution = resolve(request.cluster(), options);

  stored::Cluster after;
  *after.mutable_spec() = request.cluster();
  *after.mutable_resolved() = std::move(resolution.cluster);
  after.mutable_resolved()->set_no_drain(request.no_drain());
  if (before) inherit(*before, after);

  api::DeployReply reply;
  api::Plan& plan = *reply.mutable_plan();
  plan = before ? plan_update(*before, after) : make_plan(nullptr, after.resolved(), {});
  for (const std::string& note : new_notes(resolution.notes, before)) plan.add_notes(note);
  if (request.dry_run()) return reply;

  if (request.has_base() && request.base() != plan.base()) {
    throw Error(ErrorKind::kConflict, name + " has changed since that plan was made",
                "Deploy again to see the new plan.");
  }
  if (plan.deletes_data() && !request.delete_data()) throw data_loss_error(plan);
  if (!before) require_prerequisites(after.resolved());
  const bool changed = plan.action() != api::Plan::KEEP || differs(before->resolved(), after.resolved());
  if (const auto running = operations_.running(name); running && before && same_message(*before, after)) {
    *reply.mutable_operation() = running->now();
  } else {
    *reply.mutable_operation() = begin(std::move(after), plan, changed);
  }
  return reply;
}

api::Operation Deployer::begin(stored::Cluster after, const api::Plan& plan, bool changed) {
  operations_.overtake(plan.cluster(), "a later deploy took over");
  if (!changed) return operations_.begin(after, "converge");
  *after.mutable_update_time() = timestamp_now();
  after.mutable_resolved()->set_generation(after.resolved().generation() + 1);
  if (plan.action() != api::Plan::CREATE) return operations_.begin(after, "update");
  *after.mutable_create_time() = after.update_time();
  after.mutable_resolved()->set_uid(random_hex(8));
  return operations_.begin(after, "create");
}

api::Operation Deployer::remove(const std::string& name, bool keep_storage) {
  const auto held = operations_.lock(name);
  const stored::Cluster cluster = require_cluster(store_, name);
  if (const auto running = operations_.running(name); running && running->now().verb() == "delete") {
    if (running->now().keep_storage() == keep_storage) return running->now();
    throw Error(ErrorKind::kConflict,
                fmt::format("{} is already being deleted, {} its storage", name, keep_storage ? "with" : "without"));
  }
  operations_.overtake(name, "the cluster is being deleted");
  return operations_.begin(cluster, "delete", keep_storage);
}

}  // namespace hostler::director
