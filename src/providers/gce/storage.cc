#include "providers/gce/storage.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/parallel.h"
#include "base/uuid.h"
#include "net/http.h"
#include "providers/gce/accounts.h"
#include "providers/gce/networks.h"
#include "providers/gce/own_machines.h"
#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

using resolved::Storage;

constexpr int kUsualLustreThroughput = 500;
constexpr const char* kCachedLabel = "hostler-cached";

Json storage_labels(const Mark& mark, const model::StorageResource& resource) {
  Json labels = mark.labels(kStorageRole, Json::map(resource.labels()));
  labels.at(kProtectedLabel) = resource.deletion_protection().enabled() ? "true" : "false";
  return labels;
}

// A blueprint writes these with underscores, and all values as text.
Json lifecycle_rule(const std::string& text) {
  const Json given = Json::parse(text);
  Json rule{{"action", {{"type", given["action"]["type"]}, {"storageClass", given["action"]["storage_class"]}}}};
  if (given["action"].has("storageClass")) rule.at("action").at("storageClass") = given["action"]["storageClass"];
  Json& condition = rule.at("condition") = Json::object();
  for (const auto& [key, value] : given["condition"].members()) {
    std::string name;
    for (std::string word : split_nonempty(key, '_')) {
      if (!name.empty()) word[0] = static_cast<char>(std::toupper(word[0]));
      name += word;
    }
    if (name == "withState") {
      if (value.text() != "ANY") condition.at("isLive") = value.text() == "LIVE";
    } else if (name.starts_with("matches") && !value.text().empty()) {
      condition.at(name) = Json::list(split_nonempty(replace_all(value.text(), " ", ""), ','));
    } else {
      condition.at(name) = parse_int(value.text()) ? Json(value.number()) : value;
    }
  }
  return rule;
}

// Filestore and Managed Lustre are alike. `changeable` is what a later deploy may alter.
Json ensure_instance(Project& project, const Address& address, const Json& body, const Strings& changeable,
                     const Report& report) {
  Json found = project.ensure(address.path,
                              Call{.api = address.api,
                                   .path = address.path.substr(0, address.path.rfind('/')),
                                   .body = body,
                                   .query = {{"instanceId", std::string(last_name(address.path))}}},
                              report);
  if (same_revision(found, body)) return found;
  Json patch;
  for (const std::string& field : changeable) patch.at(field) = body[field];
  project.change({address.api, "PATCH", address.path, patch, {{"updateMask", join(changeable, ",")}}}, report);
  return found;
}

void provide_filestore(Project& project, const model::StorageResource& resource, Storage& storage,
                       const Report& report) {
  const Address address{Api::kFile, storage.resource()};
  const Json instance =
      storage.existing()
          ? project.client().get(address.api, address.path)
          : ensure_instance(
                project, address,
                filestore_body(project.mark(), resource,
                               network_path(project, project.cloud().networks().at(resource.network_id()))),
                {"description", "fileShares", "labels", "deletionProtectionEnabled", "deletionProtectionReason"},
                report);
  storage.set_server_address(instance["networks"].item(0)["ipAddresses"].item(0).text());
  storage.set_source(fmt::format("{}:/{}", storage.server_address(), instance["fileShares"].item(0)["name"].text()));
  storage.set_mount_options(instance["protocol"].text() == "NFS_V4_1" ? "hard,vers=4.1" : "hard,vers=3");
}

void provide_lustre(Project& project, const model::StorageResource& resource, Storage& storage, const Report& report) {
  const Address address{Api::kLustre, storage.resource()};
  Json instance;
  if (storage.existing()) {
    instance = project.client().get(address.api, address.path);
  } else {
    const std::string& bucket = resource.config().new_lustre().options().import_from_bucket();
    const bool imports = !bucket.empty() && !project.find_own(address.api, address.path);
    const std::string network = network_path(project, project.cloud().networks().at(resource.network_id()));
    instance = ensure_instance(project, address, lustre_body(project.mark(), resource, network),
                               {"description", "capacityGib", "labels"}, report);
    // It goes on while the cluster is in use.
    if (imports) {
      project.client().send({.api = address.api,
                             .path = address.path + ":importData",
                             .body = {{"gcsPath", {{"uri", bucket}}}, {"requestId", random_uuid()}}});
    }
  }
  storage.set_source(instance["mountPoint"].text());
  storage.set_server_address(storage.source().substr(0, storage.source().find_first_of("@:")));
}

void make_caches(Project& project, const std::string& bucket, const model::BucketOptions& options) {
  if (options.cache_zones().empty()) return;
  const std::string path = fmt::format("b/{}/anywhereCaches", bucket);
  const Json::Items caches = project.client().list(Api::kStorage, path);
  for (const std::string& zone : options.cache_zones()) {
    if (std::ranges::any_of(caches, [&](const Json& cache) { return cache["zone"].text() == zone; })) continue;
    // Making one takes up to two days, and the bucket works meanwhile.
    project.client().send({.api = Api::kStorage,
                           .path = path,
                           .body = {{"zone", zone},
                                    {"ttl", if_set(options.cache_ttl())},
                                    {"admissionPolicy", if_set(options.cache_admission_policy())}}});
  }
}

Json ensure_bucket(Project& project, const std::string& name, Json body, bool object_retention, const Report& report) {
  body.at("name") = name;
  Call creation{.api = Api::kStorage, .path = "b", .body = std::move(body), .query = {{"project", project.id()}}};
  if (object_retention) creation.query["enableObjectRetention"] = "true";
  return project.ensure("b/" + name, creation, report);
}

void provide_bucket(Project& project, const model::StorageResource& resource, Storage& storage, const Report& report) {
  const std::string name = bucket_name(project.cluster(), storage);
  if (!storage.existing()) {
    const model::BucketOptions& options = resource.config().new_bucket().options();
    const Json body = bucket_body(project.mark(), resource, project.cloud().region());
    if (!same_revision(ensure_bucket(project, name, body, options.object_retention(), report), body)) {
      Json::Members patch = body.members();
      for (const char* fixed : {"location", "customPlacementConfig", "hierarchicalNamespace"}) patch.erase(fixed);
      project.change({Api::kStorage, "PATCH", "b/" + name, patch}, report);
    }
    grant_to(project, name, "roles/storage.objectViewer", {options.viewers().begin(), options.viewers().end()}, report);
    make_caches(project, name, options);
  }
  grant_on_bucket(project, name, "roles/storage.objectUser", storage.existing(), report);
  storage.set_source(name);
  // The kernel then checks the modes, which a bucket does not keep.
  std::string options = "allow_other,implicit_dirs,dir_mode=777,file_mode=666";
  if (const size_t slash = storage.resource().find('/'); slash != std::string::npos)
    options += ",only_dir=" + storage.resource().substr(slash + 1);
  storage.set_mount_options(options);
}

}  // namespace

std::string bucket_name(const resolved::Cluster& cluster, const Storage& storage) {
  const std::string name = storage.resource().substr(0, storage.resource().find('/'));
  return storage.random_suffix() ? name + "-" + cluster.uid().substr(0, 8) : name;
}

std::optional<Address> address_of(const resolved::Cluster& cluster, const Storage& storage) {
  if (storage.kind() == Storage::FILESTORE) return Address{Api::kFile, storage.resource()};
  if (storage.kind() == Storage::LUSTRE) return Address{Api::kLustre, storage.resource()};
  if (storage.kind() == Storage::BUCKET) return Address{Api::kStorage, "b/" + bucket_name(cluster, storage)};
  const auto resource = cluster.cloud().storage().find(storage.id());
  if (storage.kind() != Storage::NFS_SERVER || resource == cluster.cloud().storage().end()) return std::nullopt;
  return Address{Api::kCompute, nfs_disk_path(cluster.project(), resource->second.config().new_nfs_server())};
}

Json filestore_body(const Mark& mark, const model::StorageResource& resource, const std::string& network) {
  using Config = model::NewFilestoreConfig;
  const Config& config = resource.config().new_filestore();
  Json share{{"name", config.file_shares(0).file_share()},
             {"capacityGb", int64_text(config.file_shares(0).capacity_gb())}};
  for (const model::FilestoreOptions::Export& rule : config.options().exports()) {
    share.at("nfsExportOptions")
        .add({{"accessMode", if_set(rule.access_mode())},
              {"squashMode", if_set(rule.squash_mode())},
              {"ipRanges", Json::list(rule.ip_ranges())}});
  }
  const bool legacy = config.legacy_tier() != Config::LEGACY_TIER_UNSPECIFIED;
  return with_revision(
      {{"description", config.description()},
       {"tier", legacy ? Config::LegacyTier_Name(config.legacy_tier()) : Config::Tier_Name(config.tier())},
       {"protocol", config.protocol() == Config::NFSV41 ? "NFS_V4_1" : "NFS_V3"},
       {"fileShares", Json::list_of(share)},
       {"networks", Json::list_of({{"network", network},
                                   {"modes", Json::list_of("MODE_IPV4")},
                                   {"connectMode", config.options().connect_mode()},
                                   {"reservedIpRange", if_set(config.options().reserved_ip_range())}})},
       {"deletionProtectionEnabled", resource.deletion_protection().enabled()},
       {"deletionProtectionReason", if_set(resource.deletion_protection().reason())},
       {"labels", storage_labels(mark, resource)}});
}

Json lustre_body(const Mark& mark, const model::StorageResource& resource, const std::string& network) {
  const model::NewLustreConfig& config = resource.config().new_lustre();
  const int64_t throughput = config.per_unit_storage_throughput();
  return with_revision({{"description", config.description()},
                        {"filesystem", config.filesystem()},
                        {"capacityGib", int64_text(config.capacity_gb())},
                        {"network", network},
                        {"perUnitStorageThroughput", int64_text(throughput != 0 ? throughput : kUsualLustreThroughput)},
                        {"gkeSupportEnabled", if_set(config.options().gke_support())},
                        {"kmsKey", if_set(config.options().kms_key())},
                        {"labels", storage_labels(mark, resource)}});
}

Json bucket_body(const Mark& mark, const model::StorageResource& resource, const std::string& region) {
  const model::NewBucketConfig& config = resource.config().new_bucket();
  const model::BucketOptions& options = config.options();
  Json body{{"location", options.location().empty() ? region : options.location()},
            {"versioning", {{"enabled", options.versioning()}}},
            {"iamConfiguration",
             {{"uniformBucketLevelAccess", {{"enabled", !options.object_acls()}}},
              {"publicAccessPrevention", if_set(options.public_access_prevention())}}},
            {"labels", storage_labels(mark, resource)}};
  if (config.storage_class() != 0)
    body.at("storageClass") = model::NewBucketConfig::StorageClass_Name(config.storage_class());
  if (config.has_autoclass()) body.at("autoclass").at("enabled") = config.autoclass().enabled();
  if (const auto last = config.autoclass().terminal_storage_class(); last != 0)
    body.at("autoclass").at("terminalStorageClass") = model::GcsAutoclassConfig::TerminalStorageClass_Name(last);
  if (config.hierarchical_namespace().enabled()) body.at("hierarchicalNamespace").at("enabled") = true;
  if (!options.placement_zones().empty())
    body.at("customPlacementConfig").at("dataLocations") = Json::list(options.placement_zones());
  if (!options.cache_zones().empty()) body.at("labels").at(kCachedLabel) = "true";
  if (options.has_soft_delete_seconds())
    body.at("softDeletePolicy").at("retentionDurationSeconds") = std::to_string(options.soft_delete_seconds());
  if (options.retention_seconds() > 0)
    body.at("retentionPolicy").at("retentionPeriod") = int64_text(options.retention_seconds());
  for (const std::string& rule : options.lifecycle_rules()) body.at("lifecycle").at("rule").add(lifecycle_rule(rule));
  return with_revision(std::move(body));
}

void provide_storage(Project& project, Storage& storage, const Report& report) {
  if (storage.kind() == Storage::CONTROLLER_SHARE || storage.kind() == Storage::NFS) return;
  const model::StorageResource& resource = project.cloud().storage().at(storage.id());
  if (storage.kind() == Storage::FILESTORE) provide_filestore(project, resource, storage, report);
  if (storage.kind() == Storage::LUSTRE) provide_lustre(project, resource, storage, report);
  if (storage.kind() == Storage::BUCKET) provide_bucket(project, resource, storage, report);
  if (storage.kind() == Storage::NFS_SERVER) {
    storage.set_server_address(provide_nfs_server(project, resource.config().new_nfs_server().server(), report));
    storage.set_source(storage.server_address() + ":" + resource.config().new_nfs_server().remote_mount());
  }
  if (storage.source().empty() || storage.source().starts_with(':'))
    throw Error(ErrorKind::kFailed, fmt::format("{} has no address to mount", storage.resource()));
}

void make_cluster_bucket(Project& project, const Report& report) {
  // Without soft deletion nothing of it is billed once it has gone.
  ensure_bucket(project, cluster_bucket(project.mark().cluster, project.mark().uid),
                {{"location", project.cloud().region()},
                 {"iamConfiguration",
                  {{"uniformBucketLevelAccess", {{"enabled", true}}}, {"publicAccessPrevention", "enforced"}}},
                 {"softDeletePolicy", {{"retentionDurationSeconds", "0"}}},
                 {"labels", project.mark().labels("program", Json::map(project.cloud().labels()))}},
                false, report);
}

resolved::Program provide_program(Project& project, const fs::path& program) {
  std::string content = read_file(program);
  resolved::Program stored;
  stored.set_bucket(cluster_bucket(project.mark().cluster, project.mark().uid));
  stored.set_sha256(sha256_hex(content));
  stored.set_object("hostler-" + stored.sha256());
  if (!project.client().find(Api::kStorage, fmt::format("b/{}/o/{}", stored.bucket(), stored.object())))
    project.client().upload(stored.bucket(), stored.object(), std::move(content));
  return stored;
}

void delete_bucket(Project& project, const Json& bucket) {
  Client& client = project.client();
  const std::string path = "b/" + bucket["name"].text();
  // A page at a time, since a bucket may hold more than memory does.
  for (Query query{{"versions", "true"}};;) {
    const Json page = client.get(Api::kStorage, path + "/o", query);
    Tasks tasks;
    for (const Json& object : page["items"].items()) {
      tasks.emplace_back([&] {
        client.remove(Api::kStorage, path + "/o/" + url_encode(object["name"].text()),
                      {{"generation", std::to_string(object["generation"].number())}});
      });
    }
    together(tasks);
    query["pageToken"] = page["nextPageToken"].text();
    if (query["pageToken"].empty()) break;
  }
  if (bucket["hierarchicalNamespace"]["enabled"].flag()) {
    const Json::Items folders = client.list(Api::kStorage, path + "/folders");
    for (auto inner_first = folders.rbegin(); inner_first != folders.rend(); ++inner_first)
      client.remove(Api::kStorage, path + "/folders/" + url_encode((*inner_first)["name"].text()));
  }
  if (bucket["labels"].has(kCachedLabel)) {
    for (const Json& cache : client.list(Api::kStorage, path + "/anywhereCaches")) {
      if (lower(cache["state"].text()) == "disabled") continue;
      client.send({.api = Api::kStorage,
                   .path = fmt::format("{}/anywhereCaches/{}/disable", path, cache["anywhereCacheId"].text())});
    }
  }
  client.remove(Api::kStorage, path);
}

}  // namespace hostler::gce
