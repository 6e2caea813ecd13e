#include "director/lookup.h"

#include <fmt/core.h>

#include "base/error.h"
#include "spec/cloud.h"

namespace hostler::director {
namespace {

// Null if there is none.
RecordPtr only_one(const std::vector<RecordPtr>& found, const std::string& name) {
  if (found.size() < 2) return found.empty() ? nullptr : found.front();
  Strings places;
  for (const RecordPtr& record : found) places.push_back(record->ref().parent());
  std::ranges::sort(places);
  throw Error(ErrorKind::kInvalid, fmt::format("there is a cluster {} in each of {}", quote(name), join(places, ", ")),
              "Choose one with --project and --location.");
}

const std::string& deployment_of(const RecordPtr& record) { return record->cluster.spec().deployment().name(); }

// A file need not say where its cluster is, and may come to name the project of one that had none.
RecordPtr deployed_before(const Store& store, const ClusterRef& ref, const api::DeployRequest& request) {
  std::vector<RecordPtr> found = store.find(ref);
  if (found.empty() && request.project().empty()) {
    found = store.find({kDefaultProject, ref.location, ref.name});
    std::erase_if(found, [](const RecordPtr& record) { return !record->cluster.spec().project().empty(); });
  }
  if (found.size() > 1 && ref.location.empty()) {
    const auto in_region = store.find({ref.project, location_of(request.cluster()), ref.name});
    if (in_region.size() == 1) return in_region.front();
  }
  return only_one(found, ref.name);
}

void require_same_deployment(const RecordPtr& existing, const std::string& deployment) {
  if (deployment.empty() || deployment_of(existing).empty() || deployment_of(existing) == deployment) return;
  throw Error(ErrorKind::kInvalid,
              fmt::format("the deployments {} and {} both shorten to the cluster name {}, which the first one has",
                          quote(deployment_of(existing)), quote(deployment), existing->ref().name),
              "Name this cluster with --vars slurm_cluster_name=NAME or --name NAME.");
}

}  // namespace

RecordPtr require_cluster(const Store& store, const ClusterRef& ref) {
  if (ref.name.empty()) throw Error(ErrorKind::kInvalid, "the cluster's name is empty");
  if (RecordPtr named = only_one(store.find(ref), ref.name)) return named;
  std::vector<RecordPtr> deployed;
  Strings names;
  for (const RecordPtr& record : store.find({ref.project, ref.location})) {
    if (deployment_of(record) == ref.name) deployed.push_back(record);
    names.push_back(record->ref().name);
  }
  if (!deployed.empty()) return only_one(deployed, ref.name);
  const auto meant = closest(ref.name, names);
  const bool scoped = !ref.project.empty() || !ref.location.empty();
  throw Error(ErrorKind::kNotFound,
              fmt::format("there is no cluster {}{}", quote(ref.name), scoped ? " in " + ref.parent() : ""),
              meant ? fmt::format("Did you mean {}?", *meant) : "`hostler list` shows the clusters.");
}

Destination find_destination(const Store& store, const api::DeployRequest& request) {
  const model::Cluster& spec = request.cluster();
  ClusterRef ref{request.project(), request.location(), spec.name()};
  const std::string project = project_of(spec);
  if (!project.empty() && !ref.covers(project, ref.location)) {
    throw Error(ErrorKind::kInvalid, fmt::format("the cluster's project is {}, and the request is for {}",
                                                 quote(project), quote(ref.project)));
  }
  if (ref.project.empty()) ref.project = project;

  RecordPtr existing;
  if (request.intent() == api::DeployRequest::UPDATE) existing = require_cluster(store, ref);
  if (request.intent() == api::DeployRequest::DEPLOY) existing = deployed_before(store, ref, request);
  if (existing) {
    require_same_deployment(existing, spec.deployment().name());
    return {{ref.project.empty() ? existing->cluster.project() : ref.project, existing->cluster.location(), ref.name},
            existing};
  }

  require_sound_scope({request.project(), request.location()});
  if (ref.project.empty()) ref.project = kDefaultProject;
  if (ref.location.empty()) ref.location = location_of(spec);
  if (!store.find(ref).empty()) {
    throw Error(ErrorKind::kAlreadyExists, fmt::format("there is a cluster {} already", ref.full_name()),
                "Update it, delete it, or choose another name.");
  }
  return {ref, nullptr};
}

void require_not_deleted(const Record& record) {
  if (record.last.verb() != "delete") return;
  throw Error(ErrorKind::kConflict, record.ref().name + " is being deleted",
              fmt::format("`hostler delete {}` finishes that.", record.ref().name));
}

void require_not_stopped(const Record& record) {
  if (!record.stopped()) return;
  throw Error(ErrorKind::kWrongState, record.ref().name + (record.last.done() ? " is stopped" : " is being stopped"),
              fmt::format("`hostler start {}` brings it back.", record.ref().name));
}

}  // namespace hostler::director
