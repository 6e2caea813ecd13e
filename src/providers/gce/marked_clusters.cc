#include "providers/gce/marked_clusters.h"

#include <google/protobuf/util/time_util.h>

#include "providers/gce/inventory.h"
#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

// The region of the controller's state, or else of whatever is left.
std::string location_of(const std::vector<Resource>& resources) {
  std::string location;
  for (const Resource& resource : resources) {
    const std::string place = path_part(resource.address.path, "locations") +
                              path_part(resource.address.path, "zones") + path_part(resource.address.path, "regions");
    const std::string region = region_of(place).empty() ? place : std::string(region_of(place));
    if (resource.role() == "state") return region;
    if (location.empty()) location = region;
  }
  return location.empty() ? "global" : location;
}

void add_storage(const Resource& resource, api::Cluster& view) {
  resolved::Storage& storage = *view.mutable_resolved()->add_storage();
  storage.set_id(resource.name());
  storage.set_resource(resource.address.path);
  storage.set_deletion_protection(resource.is_protected());
  storage.set_protection_reason(resource.json["deletionProtectionReason"].text());
  api::StorageView& shown = *view.add_storage();
  shown.set_id(resource.name());
  shown.set_location(resource.address.path);
}

api::Cluster view_of(const resolved::Cluster& bare, const Mark& mark, const std::vector<Resource>& resources) {
  api::Cluster view;
  view.set_name(mark.cluster);
  view.set_uid(mark.uid);
  view.set_provider(kGceProvider);
  view.set_project(bare.project());
  view.set_location(location_of(resources));
  view.set_only_in_cloud(true);
  *view.mutable_resolved() = bare;
  view.mutable_resolved()->set_name(mark.cluster);
  view.mutable_resolved()->set_uid(mark.uid);
  for (const std::string& count : count_by_kind(resources)) view.add_cloud_resources(count);
  for (const Resource& resource : resources) {
    if (resource.holds_files()) add_storage(resource, view);
    if (resource.kind == Kind::kInstance && resource.role() == "compute" && resource.json["status"].text() == "RUNNING")
      view.mutable_nodes()->set_active(view.nodes().active() + 1);
    google::protobuf::Timestamp made;
    const std::string time = resource.json["creationTimestamp"].text() + resource.json["createTime"].text() +
                             resource.json["timeCreated"].text();
    if (google::protobuf::util::TimeUtil::FromString(time, &made) &&
        (!view.has_create_time() || made < view.create_time()))
      *view.mutable_create_time() = made;
  }
  return view;
}

}  // namespace

std::vector<api::Cluster> marked_clusters(const std::string& project_id) {
  resolved::Cluster bare;
  bare.set_provider(kGceProvider);
  bare.set_project(project_id);
  Endpoints::from_environment().store_in(*bare.mutable_cloud());
  Project project(bare);
  Inventory inventory = take_inventory(project);
  std::map<Mark, std::vector<Resource>> by_mark;
  for (Resource& resource : inventory.resources) {
    if (const std::optional<Mark> mark = Mark::on(resource.json)) by_mark[*mark].push_back(std::move(resource));
  }
  std::vector<api::Cluster> views;
  for (const auto& [mark, resources] : by_mark) {
    api::Cluster& view = views.emplace_back(view_of(bare, mark, resources));
    for (const auto& [kind, cause] : inventory.unseen)
      view.add_cloud_resources("any " + std::string(noun_of(kind)) + ", which you may not list");
  }
  return views;
}

}  // namespace hostler::gce
