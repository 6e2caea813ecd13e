#include "providers/gce/inventory.h"

#include <fmt/core.h>

#include <array>

#include "base/parallel.h"
#include "providers/gce/accounts.h"
#include "providers/gce/controller.h"
#include "providers/gce/networks.h"
#include "providers/gce/own_machines.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

struct Listing {
  Kind kind;
  std::string_view noun;
  Api api;
  const char* collection;
  // For Compute Engine: whether it is in zones or regions.
  bool aggregated = false;
};

constexpr std::array<Listing, 16> kListings{{
    {Kind::kGroup, "instance group", Api::kCompute, "instanceGroupManagers", true},
    {Kind::kInstance, "instance", Api::kCompute, "instances", true},
    {Kind::kTemplate, "instance template", Api::kCompute, "instanceTemplates"},
    {Kind::kDisk, "disk", Api::kCompute, "disks", true},
    {Kind::kImage, "image", Api::kCompute, "images"},
    {Kind::kFilestore, "Filestore", Api::kFile, "instances"},
    {Kind::kLustre, "Lustre file system", Api::kLustre, "instances"},
    {Kind::kBucket, "bucket", Api::kStorage, "items"},
    {Kind::kFirewall, "firewall rule", Api::kCompute, "firewalls"},
    {Kind::kRouter, "router", Api::kCompute, "routers", true},
    {Kind::kAccount, "service account", Api::kIam, "accounts"},
    {Kind::kPolicy, "placement rule", Api::kCompute, "resourcePolicies", true},
    {Kind::kAddress, "address reservation", Api::kCompute, "addresses", true},
    {Kind::kAddress, "address reservation", Api::kCompute, "addresses"},
    {Kind::kSubnetwork, "subnetwork", Api::kCompute, "subnetworks", true},
    {Kind::kNetwork, "network", Api::kCompute, "networks"},
}};

Json::Items list_one(Project& project, const Listing& listing, const Mark* only) {
  Client& client = project.client();
  Query query;
  if (only != nullptr && (listing.kind == Kind::kInstance || listing.kind == Kind::kDisk))
    query["filter"] = only->filter();
  if (listing.aggregated) return client.list_aggregated(project.id(), listing.collection, query);
  if (listing.api == Api::kCompute) return client.list(listing.api, global_path(project.id(), listing.collection));
  if (listing.api == Api::kStorage) return client.list(listing.api, "b", {{"project", project.id()}});
  const char* place = listing.api == Api::kIam ? "serviceAccounts" : "locations/-/instances";
  return client.list(listing.api, fmt::format("projects/{}/{}", project.id(), place), {}, listing.collection);
}

std::string path_of(Api api, const Json& item) {
  if (api == Api::kCompute) return resource_path(item["selfLink"].text());
  return (api == Api::kStorage ? "b/" : "") + item["name"].text();
}

}  // namespace

std::string_view noun_of(Kind kind) { return std::ranges::find(kListings, kind, &Listing::kind)->noun; }

std::string Resource::name() const { return std::string(last_name(address.path)); }

std::string Resource::title() const { return fmt::format("{} {}", noun_of(kind), name()); }

bool Resource::holds_files() const { return role() == kStorageRole || json["labels"].has(kFilesLabel); }

bool Resource::is_protected() const {
  // Filestore has a switch of its own, which gcloud can turn.
  return kind == Kind::kFilestore ? json["deletionProtectionEnabled"].flag()
                                  : json["labels"][kProtectedLabel].text() == "true";
}

std::string Resource::network_name() const {
  if (kind == Kind::kNetwork) return name();
  return std::string(last_name((kind == Kind::kFilestore ? json["networks"].item(0) : json)["network"].text()));
}

Inventory take_inventory(Project& project, const Mark* only) {
  Inventory inventory;
  std::map<std::pair<Kind, std::string>, Resource> found;
  std::mutex mutex;
  Tasks tasks;
  for (const Listing& listing : kListings) {
    tasks.emplace_back([&] {
      try {
        Json::Items items = list_one(project, listing, only);
        const std::lock_guard held(mutex);
        for (Json& item : items) {
          const std::string path = path_of(listing.api, item);
          found.insert({{listing.kind, path}, {listing.kind, {listing.api, path}, std::move(item)}});
        }
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kDenied || listing.api == Api::kCompute) throw;
        const std::lock_guard held(mutex);
        if (!is_disabled_api(error)) inventory.unseen[listing.kind] = error.what();
      }
    });
  }
  project.client().log_in();
  together(tasks);
  for (auto& [key, resource] : found) inventory.resources.push_back(std::move(resource));
  return inventory;
}

std::vector<Resource> planned_resources(Project& project) {
  const resolved::Cluster& cluster = project.cluster();
  std::vector<Resource> all;
  // What `delete` has pieced together from the marks has no plan.
  if (!cluster.controller().has_cloud()) return all;
  const auto add = [&](Kind kind, const std::string& path) {
    if (!path.empty()) all.push_back({kind, {std::ranges::find(kListings, kind, &Listing::kind)->api, path}});
  };
  const Controller controller(project, {});
  add(Kind::kInstance, controller.path());
  add(Kind::kDisk, controller.state_disk_path());
  add(Kind::kAddress, controller.address_path());
  if (!cluster.uid().empty()) add(Kind::kBucket, "b/" + cluster_bucket(cluster.name(), cluster.uid()));
  for (const auto& [id, network] : project.cloud().networks()) {
    const model::NewNetworkConfig& config = network.config().new_network();
    add(Kind::kNetwork, config.network());
    for (const model::Subnetwork& subnetwork : config.subnetworks())
      add(Kind::kSubnetwork, subnetwork_path(project, subnetwork));
    for (const model::FirewallRule& rule : network.firewall_rules())
      add(Kind::kFirewall, global_path(project.id(), "firewalls", rule.name()));
    for (const model::PrivateServiceAccess& access : network.private_service_access())
      add(Kind::kAddress, global_path(project.id(), "addresses", access.name()));
    for (const std::string& router : router_paths(project, config)) {
      add(Kind::kRouter, router);
      for (const std::string& address : nat_address_paths(router, config.options())) add(Kind::kAddress, address);
    }
  }
  for (const auto& [id, account] : project.cloud().service_accounts())
    add(Kind::kAccount, account_path(project.id(), service_account_email(project.id(), account.account_id())));
  for (const auto& [id, image] : project.cloud().images()) {
    add(Kind::kImage, global_path(project.id(), "images", image.name()));
    add(Kind::kInstance, builder_path(project, image));
  }
  for (const resolved::Storage& storage : cluster.storage()) {
    const std::optional<Address> address = address_of(cluster, storage);
    if (!address || storage.existing()) continue;
    if (storage.kind() != resolved::Storage::NFS_SERVER) {
      add(std::ranges::find(kListings, address->api, &Listing::api)->kind, address->path);
      continue;
    }
    const resolved::MachineGroup server = nfs_server_group(cluster, project.cloud().storage().at(storage.id()));
    add(Kind::kDisk, address->path);
    add(Kind::kInstance, zonal_path(project.id(), server.zone(), "instances", server.id()));
    add(Kind::kAddress,
        internal_address_path(project, server.id(), server.cloud().options().network_interfaces(0).subnetwork()));
  }
  return all;
}

Strings count_by_kind(const std::vector<Resource>& resources) {
  std::map<Kind, int> counts;
  for (const Resource& resource : resources) ++counts[resource.kind];
  Strings parts;
  for (const auto& [kind, count] : counts) parts.push_back(counted(count, noun_of(kind)));
  return parts;
}

}  // namespace hostler::gce
