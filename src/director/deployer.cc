#include "director/deployer.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/json.h"
#include "director/plan.h"
#include "director/update_plan.h"
#include "director/windows.h"
#include "slurm/installation.h"
#include "spec/cloud.h"
#include "spec/defaults.h"
#include "spec/google_rules.h"
#include "spec/gpu_limits.h"
#include "spec/machines.h"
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

Faults request_faults(const api::DeployRequest& request, const std::string& location, const stored::Cluster* before) {
  Faults faults = validate(request.cluster());
  const auto add = [&](const Faults& more) { faults.insert(faults.end(), more.begin(), more.end()); };
  add(validate_owner(request.owner()));
  if (request.intent() == api::DeployRequest::DEPLOY) return faults;
  add(before != nullptr ? google_faults_of_update(before->spec(), request.cluster(), location)
                        : google_faults(request.cluster(), location));
  return faults;
}

std::set<std::string> scripts_of(const model::Cluster& spec) {
  const resolved::Cluster cluster = resolve(spec, {}).cluster;
  std::set<std::string> scripts{""};
  scripts.insert({cluster.controller().startup_script(), cluster.login().startup_script()});
  for (const resolved::MachineGroup& set : cluster.node_sets()) scripts.insert(set.startup_script());
  return scripts;
}

// Google's clients show no plan, and so would not tell that a script is skipped.
void require_no_new_script(const model::Cluster& before, const model::Cluster& after) {
  if (!validate(before).empty() || std::ranges::includes(scripts_of(before), scripts_of(after))) return;
  throw Error(ErrorKind::kWrongState,
              "the cluster was deployed with --skip-scripts, so a new start-up script would not run",
              "Deploy its file without that flag first.");
}

api::Operation asked_for(const std::string& verb, const Origin& origin) {
  api::Operation operation;
  operation.set_verb(verb);
  operation.set_request_id(origin.request_id);
  operation.set_api_version(origin.api_version);
  return operation;
}

// The generation stays for now, so that the two can be compared.
void inherit(const stored::Cluster& before, stored::Cluster& after) {
  resolved::Cluster& cluster = *after.mutable_resolved();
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
  std::set<std::string> hosts;
  for (const MachineSlot& slot : machine_slots(cluster)) hosts.insert(slot.name);
  const auto drop = [&](const resolved::Host& host) {
    if (hosts.insert(host.name()).second) *after.add_dropped_hosts() = host;
  };
  std::ranges::for_each(before.dropped_hosts(), drop);
  for (const MachineSlot& slot : machine_slots(before.resolved())) {
    if (slot.host != nullptr) drop(*slot.host);
  }
}

// Local machines without an image run this machine's Slurm.
void note_auth_fallback(const resolved::Cluster& cluster, api::Plan& plan) {
  if (cluster.provider() != kLocalProvider || !cluster.image().empty() || !cluster.prefer_slurm_auth()) return;
  try {
    const slurm::Installation installation = slurm::probe_installation();
    if (installation.has_auth_slurm) return;
    plan.add_notes(
        fmt::format("the cluster uses MUNGE: Slurm's own authentication needs 23.11 with sackd, and this is {}",
                    installation.version));
  } catch (const Error& error) {
    plan.add_notes(fmt::format("which authentication Slurm offers is not known: {}", error.what()));
  }
}

// Those that the last deploy did not give already.
Strings new_notes(Strings notes, const stored::Cluster* before) {
  if (before == nullptr || !validate(before->spec()).empty()) return notes;
  for (const std::string& old : resolve(before->spec(), {.owner = before->resolved().owner()}).notes)
    std::erase(notes, old);
  return notes;
}

}  // namespace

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

std::optional<api::Operation> Deployer::repeated(const ClusterRef& ref, const Origin& origin, bool deletes) {
  if (origin.request_id.empty()) return std::nullopt;
  std::set<std::string> projects{ref.project.empty() ? kDefaultProject : ref.project};
  for (const RecordPtr& record : store_.find(ref)) projects.insert(record->cluster.project());
  for (const std::string& project : projects) {
    const auto first = store_.operation_for_request(project, origin.request_id);
    if (!first) continue;
    if (first->cluster() == ref.name && ref.covers(project, first->location()) &&
        deletes == (first->verb() == "delete"))
      return operations_.current(*first);
    throw Error(ErrorKind::kInvalid,
                fmt::format("this requestId belongs to another request, for the cluster {}", first->cluster()));
  }
  return std::nullopt;
}

api::DeployReply Deployer::deploy(const api::DeployRequest& request, const Origin& origin) {
  const model::Cluster& spec = request.cluster();
  const ClusterRef ref{request.project().empty() ? project_of(spec) : request.project(), request.location(),
                       spec.name()};
  if (ref.name.empty()) require_valid(validate(spec));
  if (request.intent() != api::DeployRequest::CREATE) {
    for (const RecordPtr& record : store_.find(ref)) operations_.revive(*record, 15s);
  }
  const auto held = operations_.lock(ref.name);
  const auto first = request.dry_run() ? std::nullopt : repeated(ref, origin, false);
  if (!first) return deploy_locked(request, origin);
  api::DeployReply reply;
  *reply.mutable_operation() = *first;
  return reply;
}

api::Operation Deployer::amend(const ClusterRef& ref, const std::function<model::Cluster(const model::Cluster&)>& edit,
                               const Origin& origin) {
  const ClusterRef named = require_cluster(store_, ref)->ref();
  const auto held = operations_.lock(named.name);
  if (const auto first = repeated(named, origin, false)) return *first;
  const RecordPtr record = require_cluster(store_, named);
  api::DeployRequest request;
  request.set_intent(api::DeployRequest::UPDATE);
  request.set_project(named.project);
  request.set_location(named.location);
  request.set_delete_data(true);
  *request.mutable_owner() = record->cluster.resolved().owner();
  *request.mutable_cluster() = edit(record->cluster.spec());
  return deploy_locked(request, origin).operation();
}

api::DeployReply Deployer::deploy_locked(const api::DeployRequest& request, const Origin& origin) {
  const auto [ref, record] = find_destination(store_, request);
  const stored::Cluster* before = record ? &record->cluster : nullptr;
  origin.authorise(ref.project, before != nullptr ? &before->spec() : nullptr, &request.cluster());
  require_valid(request_faults(request, ref.location, before));
  if (record) {
    require_not_deleted(*record);
    require_not_stopped(*record);
  }

  stored::Cluster after;
  after.set_project(ref.project);
  after.set_location(ref.location);
  const bool updates = request.intent() == api::DeployRequest::UPDATE;
  after.set_skip_scripts(request.skip_scripts() || (updates && before->skip_scripts()));
  if (updates && !request.skip_scripts() && before->skip_scripts())
    require_no_new_script(before->spec(), request.cluster());
  ResolveOptions options{.owner = request.owner(), .skip_scripts = after.skip_scripts()};
  if (record) options.owner.set_login(before->resolved().owner().login());
  const bool may_ask_cloud = !record || before->resolved().has_cloud();
  const model::Cluster complete =
      may_ask_cloud ? complete_spec(request.cluster(), record ? &before->resolved() : nullptr) : request.cluster();
  if (is_for_gce(complete)) require_valid(validate(complete));
  Resolution resolution = resolve(complete, options);
  *after.mutable_spec() = request.cluster();
  *after.mutable_resolved() = std::move(resolution.cluster);
  after.mutable_resolved()->set_no_drain(request.no_drain());
  after.mutable_resolved()->set_ignore_windows(request.ignore_windows());
  if (record) {
    // Before the survey, which may take long and would misjudge another provider's cluster.
    require_same_provider(before->resolved(), after.resolved());
    after.mutable_resolved()->set_uid(record->uid());
  }
  const Survey found =
      survey(*after.mutable_resolved(),
             {request.cluster(), record ? &before->resolved() : nullptr, request.replace_slurm()}, site_);
  require_known_gpu_types(after.resolved());
  if (record) inherit(*before, after);

  api::DeployReply reply;
  api::Plan& plan = *reply.mutable_plan();
  plan = record ? plan_update(*before, after, site_) : make_plan(nullptr, after.resolved(), {});
  plan.set_project(ref.project);
  plan.set_location(ref.location);
  // Alone, it says that the comparison has found nothing.
  if (!found.changes.empty() && plan.changes_size() == 1 && plan.changes(0).kind() == "cluster") plan.clear_changes();
  for (const api::Change& change : found.changes) *plan.add_changes() = change;
  if (plan.action() != api::Plan::KEEP) plan.mutable_billed()->Assign(found.billed.begin(), found.billed.end());
  for (const std::string& warning : found.warnings) plan.add_warnings(warning);
  for (const std::string& note : found.notes) plan.add_notes(note);
  for (const std::string& note : new_notes(resolution.notes, before)) plan.add_notes(note);
  if (!record) note_auth_fallback(after.resolved(), plan);
  if (!record && !store_.find({.name = ref.name}).empty())
    plan.add_notes("another cluster has this name, so commands may need --project and --location to tell them apart");
  if (request.dry_run()) return reply;

  if (request.has_base() && request.base() != plan.base()) {
    throw Error(ErrorKind::kConflict, ref.name + " has changed since that plan was made",
                "Run the command again to see the new plan.");
  }
  if (plan.deletes_data() && !request.delete_data()) throw data_loss_error(plan);
  if (!record) require_prerequisites(after.resolved());
  const auto under_way = record ? operations_.under_way(record->uid()) : std::vector<std::shared_ptr<Progress>>();
  // No update waits for its turn behind one that waits for a window.
  if (record && (!updates || (!under_way.empty() && waits_for_window(under_way.front()->now())))) {
    if (!updates && !under_way.empty() && same_message(*before, after)) {
      *reply.mutable_operation() = under_way.back()->now();
      return reply;
    }
    operations_.overtake(record->uid(), "a later deploy took over");
  }
  *reply.mutable_operation() = begin(record, std::move(after), plan, origin);
  return reply;
}

api::Operation Deployer::begin(const RecordPtr& before, stored::Cluster after, const api::Plan& plan,
                               const Origin& origin) {
  const bool changed = plan.action() != api::Plan::KEEP || differs(before->cluster.resolved(), after.resolved());
  if (changed || !same_message(before->cluster.spec(), after.spec())) *after.mutable_update_time() = timestamp_now();
  if (changed) after.mutable_resolved()->set_generation(after.resolved().generation() + 1);
  if (before) return operations_.begin(after, asked_for(changed ? "update" : "converge", origin));
  *after.mutable_create_time() = after.update_time();
  after.mutable_resolved()->set_uid(random_hex(8));
  return operations_.begin(after, asked_for("create", origin));
}

api::Operation Deployer::remove(const ClusterRef& ref, const DestroyRequest& request, const Origin& origin) {
  const bool keep_storage = request.keep_storage;
  if (const auto first = repeated(ref, origin, true)) return *first;
  const ClusterRef named = require_cluster(store_, ref)->ref();
  const auto held = operations_.lock(named.name);
  const RecordPtr record = require_cluster(store_, named);
  origin.authorise(named.project, &record->cluster.spec(), nullptr);
  if (!keep_storage) require_deletable(record->cluster.resolved());
  for (const auto& progress : operations_.under_way(record->uid())) {
    api::Operation running = progress->now();
    if (running.verb() != "delete") continue;
    if (running.keep_storage() == keep_storage) return running;
    throw Error(ErrorKind::kConflict, fmt::format("{} is already being deleted, {} its storage", named.name,
                                                  keep_storage ? "with" : "without"));
  }
  operations_.overtake(record->uid(), "the cluster is being deleted");
  // A delete that ended meanwhile must not bring its cluster back.
  const RecordPtr fresh = require_cluster(store_, named);
  api::Operation operation = asked_for("delete", origin);
  operation.set_keep_storage(keep_storage);
  operation.set_forget_unreachable(request.forget_unreachable);
  return operations_.begin(fresh->cluster, operation);
}

api::Operation Deployer::remove_marked(const api::Cluster& marked, const DestroyRequest& request,
                                       const Origin& origin) {
  if (const RecordPtr known = store_.cluster(marked.uid())) return remove(known->ref(), request, origin);
  const auto held = operations_.lock(marked.name());
  if (store_.cluster(marked.uid())) throw Error(ErrorKind::kConflict, marked.name() + " is already being deleted");
  stored::Cluster cluster;
  cluster.mutable_spec()->set_name(marked.name());
  cluster.mutable_spec()->set_provider(marked.provider());
  cluster.mutable_spec()->set_project(marked.project());
  *cluster.mutable_resolved() = marked.resolved();
  *cluster.mutable_create_time() = marked.create_time();
  cluster.set_project(marked.project());
  // The record lasts as long as the delete, and must not take the place of a namesake's.
  cluster.set_location(store_.find({marked.project(), marked.location(), marked.name()}).empty() ? marked.location()
                                                                                                 : "global");
  origin.authorise(marked.project(), &cluster.spec(), nullptr);
  if (!request.keep_storage) require_deletable(cluster.resolved());
  api::Operation operation = asked_for("delete", origin);
  operation.set_keep_storage(request.keep_storage);
  return operations_.begin(cluster, operation);
}

}  // namespace hostler::director
