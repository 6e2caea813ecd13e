#include <fmt/core.h>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/mounts.h"
#include "formats/blueprint/modules/networks.h"
#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"
#include "spec/references.h"

namespace hostler::blueprint {
namespace {

constexpr const char* kDefaultOptions = "defaults,_netdev";

Value server_ip_of(const std::string& id) {
  return Value::deferred(Reference{id, std::string(kServerIp)}.text(), "the address of " + id);
}

Object offer(const std::string& id, const Share& share, const Module& module, const std::string& default_point,
             Draft& draft) {
  return offer_storage(id, share, module["local_mount"], module["local_mount"].text(default_point),
                       draft.cloud_only(module["mount_options"], "mount options").text(kDefaultOptions), draft);
}

// Cluster Toolkit ends such a name at random. This one is the same at every deploy.
std::string instance_name(const Module& module, const std::string& id, const Draft& draft) {
  return module["name"].text(name_stem(module, draft) + "-" + id);
}

model::StorageResource& start_resource(const std::string& id, const Module& module, const Setting& network,
                                       Draft& draft) {
  const std::string network_id = network_for(draft.cloud_only(network, "networks to attach storage to"), draft);
  model::StorageResource& resource = draft.cluster.mutable_storage_resources()->at(id);
  resource.set_network_id(network_id);
  read_labels(module, draft, *resource.mutable_labels());
  return resource;
}

void read_filestore_options(const Module& module, const std::string& path, const Draft& draft,
                            model::FilestoreOptions& options) {
  const auto input = [&](const char* name) -> const Setting& { return draft.cloud_only(module[name], "file servers"); };
  options.set_connect_mode(input("connect_mode").fills(path + ".connectMode").text("DIRECT_PEERING"));
  options.set_reserved_ip_range(input("reserved_ip_range").fills(path + ".reservedIpRange").text());
  for (const Setting& given : input("nfs_export_options").fills(path + ".exports").items()) {
    model::FilestoreOptions::Export& rule = *options.add_exports();
    rule.set_access_mode(given["access_mode"].text());
    rule.set_squash_mode(given["squash_mode"].text());
    read_texts(given["ip_ranges"], *rule.mutable_ip_ranges());
  }
}

Object read_filestore(const Module& module, Draft& draft) {
  using Filestore = model::NewFilestoreConfig;
  const auto input = [&](const char* name) -> const Setting& { return draft.cloud_only(module[name], "file servers"); };
  const std::string id = add_storage(module, module.id, draft);
  const std::string path = element("storageResources", id) + ".config.newFilestore";
  model::StorageResource& resource = start_resource(id, module, required(module["network_id"]), draft);
  Filestore& filestore = *resource.mutable_config()->mutable_new_filestore();

  const std::string tier =
      choice(input("filestore_tier"), {"BASIC_SSD", "BASIC_HDD", "HIGH_SCALE_SSD", "ENTERPRISE", "ZONAL", "REGIONAL"});
  if (Filestore::LegacyTier legacy{}; Filestore::LegacyTier_Parse(tier, &legacy)) filestore.set_legacy_tier(legacy);
  if (Filestore::Tier current{}; Filestore::Tier_Parse(tier, &current)) filestore.set_tier(current);
  const std::string zone = required(input("zone")).text();
  const std::string region = required(input("region")).text();
  module["name"].fills(path + ".filestore");
  filestore.set_filestore(fmt::format("projects/{}/locations/{}/instances/{}", project_of(module, draft),
                                      tier == "ENTERPRISE" || tier == "REGIONAL" ? region : zone,
                                      instance_name(module, id, draft)));
  filestore.set_description(input("description").text());
  if (choice(input("protocol").fills(path + ".protocol"), {"NFS_V3", "NFS_V4_1"}) == "NFS_V4_1") {
    filestore.set_protocol(Filestore::NFSV41);
  }
  model::FileShareConfig& share = *filestore.add_file_shares();
  share.set_file_share(module["filestore_share_name"].fills(path + ".fileShares[0].fileShare").text("nfsshare"));
  share.set_capacity_gb(input("size_gb").integer(2560));
  if (share.capacity_gb() < 1024) module["size_gb"].refuse("a Filestore has at least 1024 GiB");
  read_filestore_options(module, path + ".options", draft, *filestore.mutable_options());

  const Setting& protection = module["deletion_protection"];
  const std::string reason = protection["reason"].text();
  if (protection["enabled"].flag()) {
    resource.mutable_deletion_protection()->set_enabled(true);
    resource.mutable_deletion_protection()->set_reason(reason);
  } else {
    protection["reason"].without_effect("the protection is off");
  }

  Object storage = offer(id, {server_ip_of(id), "/" + share.file_share(), "nfs"}, module, "/shared", draft);
  return {{"network_storage", storage},
          {"install_nfs_client", storage["client_install_runner"]["content"]},
          {"install_nfs_client_runner", storage["client_install_runner"]},
          {"mount_runner", storage["mount_runner"]},
          {"filestore_id", filestore.filestore()},
          {"capacity_gib", share.capacity_gb()}};
}

Object read_lustre(const Module& module, Draft& draft) {
  const auto input = [&](const char* name) -> const Setting& { return draft.cloud_only(module[name], "file servers"); };
  const std::string id = add_storage(module, module.id, draft);
  const std::string path = element("storageResources", id) + ".config.newLustre";
  model::StorageResource& resource = start_resource(id, module, required(module["network_id"]), draft);
  input("network_self_link").value();
  required(input("private_vpc_connection_peering")).value();
  model::NewLustreConfig& lustre = *resource.mutable_config()->mutable_new_lustre();
  module["name"].fills(path + ".lustre");
  lustre.set_lustre(fmt::format("projects/{}/locations/{}/instances/{}", project_of(module, draft),
                                required(input("zone")).text(), instance_name(module, id, draft)));
  lustre.set_description(input("description").text());
  lustre.set_filesystem(required(module["remote_mount"]).fills(path + ".filesystem").text());
  lustre.set_capacity_gb(input("size_gib").fills(path + ".capacityGb").integer(36000));
  lustre.set_per_unit_storage_throughput(
      input("per_unit_storage_throughput").fills(path + ".perUnitStorageThroughput").integer(500));
  model::LustreOptions options;
  options.set_gke_support(input("gke_support_enabled").flag());
  options.set_import_from_bucket(input("import_gcs_bucket_uri").text());
  options.set_kms_key(input("kms_key").text());
  if (options.ByteSizeLong() > 0) *lustre.mutable_options() = options;

  Object storage = offer(id, {server_ip_of(id), "/" + lustre.filesystem(), "lustre"}, module, "/shared", draft);
  return {{"network_storage", storage},
          {"install_managed_lustre_client", storage["client_install_runner"]["content"]},
          {"lustre_id", lustre.lustre()},
          {"capacity_gib", lustre.capacity_gb()}};
}

model::NewNfsServerConfig read_server(const Module& module, const Draft& draft) {
  const auto input = [&](const char* name) -> const Setting& { return draft.cloud_only(module[name], "file servers"); };
  model::NewNfsServerConfig server;
  server.set_server(instance_name(module, as_label(module.id), draft));
  server.set_zone(required(input("zone")).text());
  server.set_machine_type(input("machine_type").text("n2d-standard-2"));
  server.set_image(read_image(input("instance_image"),
                              retired(input("image"), draft, "instance_image")
                                  .text("projects/cloud-hpc-image-public/global/images/family/hpc-rocky-linux-8")));
  server.set_disk_type(input("type").text("pd-ssd"));
  server.set_disk_size_gb(input("disk_size").integer(100));
  server.set_boot_disk_type(input("boot_disk_type").text());
  server.set_boot_disk_size_gb(input("boot_disk_size").integer());
  server.set_provisioned_iops(input("provisioned_iops").integer());
  server.set_provisioned_throughput(input("provisioned_throughput").integer());
  read_metadata(input("metadata"), *server.mutable_metadata());
  server.set_service_account_email(input("service_account").text());
  read_texts(input("scopes"), *server.mutable_service_account_scopes());
  input("project_id");
  input("subnetwork_self_link").value();
  without_effect(module, "auto_delete_disk create_snapshot_before_destroy create_boot_snapshot_before_destroy",
                 "`hostler delete --keep-storage` is the way to keep its files");
  return server;
}

Object read_nfs_server(const Module& module, Draft& draft) {
  const model::NewNfsServerConfig server = read_server(module, draft);
  const Setting& points = module["local_mounts"];
  List offers;
  Value address;
  for (const std::string& point : points ? points.texts() : Strings{"/data"}) {
    const std::string id = add_storage(module, module.id + "-" + point, draft);
    module["machine_type"].fills(element("storageResources", id) + ".config.newNfsServer.machineType");
    auto& config = *start_resource(id, module, module["network_self_link"], draft).mutable_config();
    *config.mutable_new_nfs_server() = server;
    config.mutable_new_nfs_server()->set_remote_mount("/exports" + point);
    if (address.is_null()) address = server_ip_of(id);
    offers.emplace_back(
        offer_storage(id, {address, "/exports" + point, "nfs"}, points, point, "defaults,hard,intr", draft));
  }
  if (offers.empty()) {
    points.refuse("needs at least one folder");
    return {};
  }
  std::string mount_all;
  for (const Value& one : offers) mount_all += one["mount_runner"]["content"].text();
  return {{"network_storage", offers},
          {"install_nfs_client", offers[0]["client_install_runner"]["content"]},
          {"install_nfs_client_runner", offers[0]["client_install_runner"]},
          {"mount_runner", Object{{"type", "shell"},
                                  {"destination", "mount.yaml"},
                                  {"content", Value::deferred(mount_all, "the mount script of " + module.id)}}}};
}

Object read_existing_storage(const Module& module, Draft& draft) {
  const std::string given_type = module["fs_type"].text("nfs");
  Share share{module["server_ip"].script(), module["remote_mount"].script(),
              given_type.ends_with("lustre") ? "lustre" : given_type};
  const bool blank = share.remote_mount.text().empty();
  if (blank && (module["remote_mount"].is_explicit_null() || module["remote_mount"]) && draft.is_local()) {
    draft.deployment.note("storage with a blank remote_mount is an empty folder here; a cloud needs its real name");
    share.remote_mount = as_label(module.id);
  } else if (blank) {
    module["remote_mount"].refuse("is required; name the export or the bucket");
  }
  if (share.fs_type == "daos") module["fs_type"].unsupported("hostler mounts NFS, Lustre and buckets");
  if (share.fs_type != "gcsfuse" && !share.remote_mount.text().starts_with('/')) {
    share.remote_mount = "/" + share.remote_mount.text();
  }
  for (Value* part : {&share.server_ip, &share.remote_mount}) {
    if (!references_in(part->text()).empty()) *part = Value::deferred(part->text(), "the storage of " + module.id);
  }
  without_effect(module, "parallelstore_options managed_lustre_options", "hostler sets up the clients itself");
  Object storage = offer(storage_for(share, module, module.id, draft), share, module, "/mnt", draft);
  return {{"network_storage", storage},
          {"client_install_runner", storage["client_install_runner"]},
          {"mount_runner", storage["mount_runner"]}};
}

}  // namespace

ModuleKind filestore_kind() {
  return {.source = "modules/file-system/filestore",
          .inputs = words("project_id deployment_name zone region network_id name filestore_share_name local_mount "
                          "size_gb filestore_tier labels connect_mode reserved_ip_range mount_options "
                          "deletion_protection protocol description"),
          .list_inputs = words("nfs_export_options"),
          .outputs = words("network_storage install_nfs_client install_nfs_client_runner mount_runner filestore_id "
                           "capacity_gib"),
          .read = read_filestore};
}

ModuleKind lustre_kind() {
  return {.source = "modules/file-system/managed-lustre",
          .inputs = words("project_id description deployment_name zone name network_id network_self_link remote_mount "
                          "local_mount size_gib per_unit_storage_throughput labels mount_options "
                          "private_vpc_connection_peering gke_support_enabled import_gcs_bucket_uri kms_key"),
          .outputs = words("network_storage install_managed_lustre_client lustre_id capacity_gib"),
          .read = read_lustre};
}

ModuleKind nfs_server_kind() {
  return {.source = "community/modules/file-system/nfs-server",
          .inputs = words("project_id deployment_name name zone boot_disk_size boot_disk_type "
                          "create_boot_snapshot_before_destroy disk_size type create_snapshot_before_destroy "
                          "provisioned_iops provisioned_throughput image instance_image auto_delete_disk "
                          "network_self_link subnetwork_self_link machine_type labels metadata service_account"),
          .list_inputs = words("scopes local_mounts"),
          .outputs = words("network_storage install_nfs_client install_nfs_client_runner mount_runner"),
          .read = read_nfs_server};
}

ModuleKind existing_storage_kind() {
  return {.source = "modules/file-system/pre-existing-network-storage",
          .inputs = words("server_ip remote_mount local_mount fs_type mount_options parallelstore_options "
                          "managed_lustre_options"),
          .outputs = words("network_storage client_install_runner mount_runner"),
          .read = read_existing_storage};
}

}  // namespace hostler::blueprint
