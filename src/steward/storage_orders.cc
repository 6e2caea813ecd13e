#include "steward/storage_orders.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/machine_layout.h"
#include "base/text.h"
#include "slurm/external_hooks.h"
#include "spec/defaults.h"

namespace hostler::steward {
namespace {

bool is_controllers(const resolved::Storage& storage) { return storage.source().empty() && !storage.already_shared(); }

// Where the data is on the controller. Empty if no machine mounts it.
std::string share_folder(const resolved::Cluster& cluster, const resolved::Storage& storage) {
  const std::set<std::string> paths = mount_paths(cluster, storage.id());
  if (paths.empty()) return {};
  // An instance's own disk goes with it.
  if (!is_of_hosts(cluster)) return fmt::format("{}/shares/{}", layout::kState, storage.id());
  const auto& own = cluster.controller().mounts();
  const auto mount = std::ranges::find(own, storage.id(), &resolved::Mount::storage_id);
  return mount != own.end() ? mount->path() : *paths.begin();
}

void add_folder(google::protobuf::RepeatedPtrField<rpc::Folder>& folders, const std::string& path, uint32_t mode) {
  rpc::Folder& folder = *folders.Add();
  folder.set_path(path);
  folder.set_mode(mode);
}

void add_exports(const resolved::Cluster& cluster, const std::vector<MachineSlot>& slots, rpc::StorageOrders& orders) {
  for (const resolved::Storage& storage : cluster.storage()) {
    const std::string folder = is_controllers(storage) ? share_folder(cluster, storage) : "";
    if (folder.empty()) continue;
    // Homes and the controller's shares are filled by root. What stands for a server is for everyone, as /tmp is.
    const bool roots = storage.kind() == resolved::Storage::CONTROLLER_SHARE ||
                       mount_paths(cluster, storage.id()).contains(std::string(kHomePath));
    add_folder(*orders.mutable_shares(), folder, roots ? 0755 : 01777);
  }
  *orders.mutable_clients() = cluster.cloud().subnet_ranges();
  for (const MachineSlot& slot : slots) {
    if (slot.host != nullptr && slot.role != rpc::CONTROLLER) orders.add_clients(slot.host->address());
  }
}

std::string joined_options(const Strings& lists) { return join(split_nonempty(join(lists, ","), ','), ","); }

std::optional<rpc::FileSystem> file_system(const resolved::Cluster& cluster, const resolved::Mount& mount,
                                           const MachineSlot& slot, const std::string& server) {
  const auto storage = std::ranges::find(cluster.storage(), mount.storage_id(), &resolved::Storage::id);
  // A held node's group may name storage that the update has dropped.
  if (storage == cluster.storage().end() || storage->already_shared()) return std::nullopt;
  rpc::FileSystem system;
  system.set_path(mount.path());
  system.set_source(storage->source());
  system.set_type(storage->fs_type().empty() ? "nfs" : storage->fs_type());
  system.set_options(joined_options({storage->mount_options(), mount.options()}));
  if (!is_controllers(*storage)) return system;

  const std::string folder = share_folder(cluster, *storage);
  if (folder.empty()) return std::nullopt;
  if (slot.role != rpc::CONTROLLER) {
    system.set_source(fmt::format("{}:{}", server, folder));
    return system;
  }
  if (folder == mount.path()) return std::nullopt;
  const bool read_only = std::ranges::count(split(system.options(), ','), "ro") > 0;
  system.set_source(folder);
  system.set_type("none");
  // Root on a node could leave a setuid program there.
  system.set_options(read_only ? "bind,nosuid,nodev,ro" : "bind,nosuid,nodev");
  return system;
}

}  // namespace

rpc::StorageOrders storage_orders(const resolved::Cluster& cluster, const std::vector<MachineSlot>& slots,
                                  const MachineSlot& slot, const std::string& server) {
  rpc::StorageOrders orders;
  // By path, so that a folder comes before those inside it.
  std::map<std::string, rpc::FileSystem> mounts;
  for (const resolved::MachineGroup* group : slot.groups()) {
    for (const resolved::Mount& mount : group->mounts()) {
      if (auto system = file_system(cluster, mount, slot, server)) mounts.emplace(mount.path(), std::move(*system));
    }
    if (!group->has_local_ssd()) continue;
    const model::LocalSsd& ssd = group->local_ssd();
    const uint32_t mode = std::stoul(ssd.permissions(), nullptr, 8);
    if (is_of_hosts(cluster)) {
      add_folder(*orders.mutable_folders(), ssd.local_mount(), mode);
      continue;
    }
    rpc::FileSystem& scratch = mounts[ssd.local_mount()];
    scratch.set_path(ssd.local_mount());
    scratch.set_type(ssd.fs_type());
    scratch.set_local_ssds(true);
    scratch.set_mode(mode);
  }
  for (auto& [path, system] : mounts) *orders.add_mounts() = std::move(system);
  if (slot.role != rpc::CONTROLLER) return orders;
  add_exports(cluster, slots, orders);
  if (cluster.external_prolog_epilog()) add_folder(*orders.mutable_folders(), slurm::kExternalHookFolder, 0755);
  return orders;
}

}  // namespace hostler::steward
