#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"
#include "formats/deployment_manager/conversion.h"

namespace hostler::deployment_manager {
namespace {

// An entry of network_storage, or the same under other keys.
struct Server {
  Setting address;
  Setting remote;
  Setting local;
  Setting type;
  Setting options;
};

// Named after its folder. The same storage at the same folder has the same id, whoever mounts it.
std::string add_storage(Conversion& file, const std::string& folder, const model::StorageResourceConfig& config) {
  constexpr size_t kLongestStem = 50;
  auto& all = *file.cluster.mutable_storage_resources();
  const std::string stem = as_id(folder.substr(0, kLongestStem), "storage");
  const auto taken = all.find(stem);
  const bool free = taken == all.end() || same_message(taken->second.config(), config);
  const std::string id = free ? stem : fmt::format("{}-n{}", stem, all.size());
  *all[id].mutable_config() = config;
  return id;
}

// Returns its index.
int mount(Mounts& mounts, const std::string& id, const std::string& folder) {
  const auto earlier = std::ranges::find(mounts, folder, &model::StorageConfig::local_mount);
  const int index = static_cast<int>(earlier - mounts.begin());
  model::StorageConfig& config = earlier == mounts.end() ? *mounts.Add() : *earlier;
  config.Clear();
  config.set_id(id);
  config.set_local_mount(folder);
  return index;
}

void add_share(Conversion& file, const std::string& folder, Mounts& mounts) {
  model::StorageResourceConfig config;
  config.mutable_controller_share()->set_name(as_id(file.cluster.name() + folder, "share"));
  mount(mounts, add_storage(file, folder, config), folder);
}

// `usual` stands for either folder, where that is not given.
void add_server(Conversion& file, const Server& server, const std::string& usual, const std::string& path,
                Mounts& mounts) {
  const std::string type = lower(server.type.text("nfs"));
  const std::string remote = server.remote.text(usual);
  std::string folder = server.local.text(usual);
  if (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  if (remote.empty()) server.remote.refuse("is required");
  if (folder.empty()) server.local.refuse("is required");

  model::StorageResourceConfig config;
  if (type == "gcsfuse") {
    server.address.without_effect("a bucket has no server");
    config.mutable_existing_bucket()->set_bucket(remote);
  } else {
    if (type != "nfs" && type != "lustre" && type != "cifs") server.type.refuse("must be nfs, lustre, cifs or gcsfuse");
    if (server.address.text().empty()) server.address.refuse("is required");
    config.mutable_existing_nfs()->set_server_ip_address(server.address.text());
    config.mutable_existing_nfs()->set_remote_mount(remote);
    if (type != "nfs") config.mutable_existing_nfs()->set_fs_type(type);
  }
  const std::string id = add_storage(file, folder, config);
  server.remote.fills(fmt::format("storageResources[{}]", id));
  server.address.fills(fmt::format("storageResources[{}].config.existingNfs.serverIpAddress", id));
  const int index = mount(mounts, id, folder);
  mounts[index].set_mount_options(file.in_cloud(server.options, "local storage is a folder of this machine").text());
  server.local.fills(fmt::format("{}.storageConfigs[{}].localMount", path, index));
  server.options.fills(fmt::format("{}.storageConfigs[{}].mountOptions", path, index));
}

void read_secondary_disk(Conversion& file, Mounts& mounts) {
  const Setting type = file["controller_secondary_disk_type"];
  const Setting size = file["controller_secondary_disk_size_gb"];
  if (!file["controller_secondary_disk"].flag()) {
    for (const Setting& part : {type, size}) part.without_effect("controller_secondary_disk is not set");
    return;
  }
  constexpr int kDefaultGigabytes = 100;
  const std::string path = "controller.instanceOptions.additionalDisks[0]";
  const std::string why = "local storage is a folder of this machine";
  model::Disk& disk = *file.cluster.mutable_controller()->mutable_instance_options()->add_additional_disks();
  disk.set_type(file.in_cloud(type, why).fills(path + ".type").text("pd-standard"));
  disk.set_size_gb(file.in_cloud(size, why).fills(path + ".sizeGb").integer(kDefaultGigabytes));
  add_share(file, "/mnt/disks/sec", mounts);
}

}  // namespace

void read_mounts(Conversion& file, const Setting& entries, const std::string& path, Mounts& mounts) {
  constexpr int kMostMounts = 100;
  for (const Setting& entry : entries.items()) {
    if (mounts.size() == kMostMounts) return entry.refuse("a machine can have 100 mounts");
    add_server(
        file,
        {entry["server_ip"], entry["remote_mount"], entry["local_mount"], entry["fs_type"], entry["mount_options"]}, "",
        path, mounts);
  }
}

Mounts read_storage(Conversion& file) {
  const std::string login_path = "orchestrator.slurm.loginNodes";
  const Setting none = file.account.open({});
  Mounts mounts;
  for (const std::string name : {"apps", "home"}) {
    const Setting server = file["nfs_" + name + "_server"];
    const Setting folder = file["nfs_" + name + "_dir"];
    if (server.text().empty()) {
      folder.without_effect("it needs nfs_" + name + "_server");
    } else {
      add_server(file, {server, folder, none, none, none}, "/" + name, login_path, mounts);
    }
  }
  read_secondary_disk(file, mounts);
  read_mounts(file, file["network_storage"], login_path, mounts);

  const Server netstore{file["netstore_server_ip"], file["netstore_remote_mount"], file["netstore_local_mount"],
                        file["netstore_fs_type"], file["netstore_mount_options"]};
  if (file["netstore_enabled"].flag()) {
    add_server(file, netstore, "", login_path, mounts);
  } else {
    for (const Setting& part : {netstore.address, netstore.remote, netstore.local, netstore.type, netstore.options}) {
      part.without_effect("netstore_enabled is not set");
    }
  }
  // These clusters' controllers export /apps, as they do /home.
  if (std::ranges::count(mounts, "/apps", &model::StorageConfig::local_mount) == 0) add_share(file, "/apps", mounts);

  Mounts own = mounts;
  read_mounts(file, file["login_network_storage"], login_path, own);
  *file.cluster.mutable_controller()->mutable_storage_configs() = own;
  *file.cluster.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes()->mutable_storage_configs() = own;
  return mounts;
}

}  // namespace hostler::deployment_manager
