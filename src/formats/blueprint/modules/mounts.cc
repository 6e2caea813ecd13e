#include "formats/blueprint/modules/mounts.h"

#include <fmt/core.h>

#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"
#include "spec/references.h"

namespace hostler::blueprint {
namespace {

// The same for each way to spell one share.
std::pair<std::string, std::string> key_of(const Share& share) {
  const std::string& remote = share.remote_mount.text();
  if (share.fs_type == "gcsfuse") return {"gs:", join(split_nonempty(replace_all(remote, "gs://", ""), '/'), "/")};
  const std::string& server = share.server_ip.text();
  return {server.empty() ? "$controller" : server, "/" + join(split_nonempty(remote, '/'), "/")};
}

// Nothing for a mount that hostler's machines cannot have.
Mounts make_mount(const std::string& id, const Setting& origin, std::string point, std::string options) {
  point = trim(point);
  while (point.size() > 1 && point.ends_with('/')) point.pop_back();
  if (covers_system_folder(point)) {
    origin.unsupported(mount_point_fault(point));
    return {};
  }
  std::erase_if(options, [](char c) { return c == ' ' || c == '\n'; });
  model::StorageConfig config;
  config.set_id(id);
  config.set_local_mount(point);
  config.set_mount_options(options);
  return {{config, origin}};
}

}  // namespace

std::string add_storage(const Module& module, const std::string& wish, Draft& draft) {
  std::string id = free_id(wish, draft.cluster.storage_resources());
  (*draft.cluster.mutable_storage_resources())[id].mutable_config();
  module.makes(element("storageResources", id));
  return id;
}

std::string storage_for(const Share& share, const Module& module, const std::string& wish, Draft& draft) {
  const auto [server, remote] = key_of(share);
  if (const auto known = draft.storage.find({server, remote}); known != draft.storage.end()) return known->second;
  const std::string id = add_storage(module, wish, draft);
  model::StorageResourceConfig& config = *draft.cluster.mutable_storage_resources()->at(id).mutable_config();
  if (!references_in(server + remote).empty()) {
    module.refuse(fmt::format("{} is not a share that its server's module makes", quote(remote)));
  } else if (server == "gs:") {
    config.mutable_existing_bucket()->set_bucket(remote);
  } else if (server == "$controller") {
    config.mutable_controller_share()->set_name(as_label(draft.deployment.name) + "-" + id);
  } else {
    config.mutable_existing_nfs()->set_server_ip_address(server);
    config.mutable_existing_nfs()->set_remote_mount(remote);
    if (share.fs_type != "nfs") config.mutable_existing_nfs()->set_fs_type(share.fs_type);
  }
  return draft.storage[{server, remote}] = id;
}

Object offer_storage(const std::string& id, const Share& share, const Setting& point, const std::string& local_mount,
                     const std::string& mount_options, Draft& draft) {
  draft.storage[key_of(share)] = id;
  // hostler mounts storage itself, so its runners are only a way to say which machines get it.
  const auto runner = [&](const std::string& verb, Startup startup) {
    return Value(
        Object{{"type", "shell"},
               {"destination", fmt::format("{}{}.sh", verb, replace_all(local_mount, "/", "_"))},
               {"content", as_script(std::move(startup), fmt::format("the {} script of {}", verb, id), draft)}});
  };
  return {{"server_ip", share.server_ip},
          {"remote_mount", share.remote_mount},
          {"local_mount", local_mount},
          {"fs_type", share.fs_type},
          {"mount_options", mount_options},
          {"client_install_runner", runner("install", {})},
          {"mount_runner", runner("mount", {.mounts = make_mount(id, point, local_mount, mount_options)})}};
}

Mounts read_mounts(const Setting& network_storage, const Module& module, Draft& draft) {
  Mounts mounts;
  for (const Setting& entry : network_storage.items()) {
    const Share share{entry["server_ip"].script(), required(entry["remote_mount"]).script(),
                      entry["fs_type"].text("nfs")};
    const std::string point = required(entry["local_mount"]).text();
    const std::string options = draft.cloud_only(entry["mount_options"], "mount options").text();
    entry["client_install_runner"].value();
    entry["mount_runner"].value();
    // The module that offers it has said so already.
    if (covers_system_folder(point) && !entry.peek().origin()) continue;
    const Mounts one = make_mount(storage_for(share, module, point, draft), entry["local_mount"], point, options);
    mounts.insert(mounts.end(), one.begin(), one.end());
  }
  return mounts;
}

void add_mounts(const Mounts& mounts, const std::string& path,
                google::protobuf::RepeatedPtrField<model::StorageConfig>& configs) {
  std::map<std::string, const Written<model::StorageConfig>*> by_point;
  for (const auto& mount : mounts) by_point[mount.part.local_mount()] = &mount;
  for (const auto& [point, mount] : by_point) {
    mount->origin.fills(element(path + ".storageConfigs", configs.size()));
    *configs.Add() = mount->part;
  }
}

}  // namespace hostler::blueprint
