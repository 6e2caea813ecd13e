#pragma once

#include <string>

#include "base/files.h"
#include "proto/resolved.pb.h"

namespace hostler::local {

// A local cluster's folder, as the director or the holder sees it. The holder's ids are not the caller's, so
// folders that both write are open to all; the director's state folder around them is the caller's alone.
struct ClusterFolder {
  fs::path root;
  // Storage that belongs to no cluster.
  fs::path existing_storage;

  // A copy, so that rebuilding or removing the user's leaves the cluster whole.
  fs::path program() const { return root / "program/hostler"; }
  fs::path settings() const { return root / "holder.json"; }
  // The real GPUs' devices, one a line, that machines of the type host get.
  fs::path gpu_devices() const { return root / "gpu-devices"; }
  // The simulated physical hosts: their layout, from the director, and what the holder keeps of them.
  fs::path layout() const { return root / "layout.json"; }
  fs::path data_centre() const { return root / "data-centre"; }
  fs::path log() const { return root / "holder.log"; }
  fs::path holder_lock() const { return root / "holder.lock"; }
  // Held by the launcher, and by slirp4netns after it.
  fs::path launch_lock() const { return root / "launch.lock"; }
  fs::path dial_socket() const { return root / "dial.sock"; }
  fs::path fleet_socket() const { return root / "fleet/fleet.sock"; }
  fs::path steward_socket() const { return root / "link/steward.sock"; }
  fs::path controller_disk() const { return root / "controller"; }
  fs::path machine_disks() const { return root / "machines"; }
  // What the clusters of a state folder share. Only the director's side has it.
  fs::path cache() const { return existing_storage.parent_path() / "cache"; }

  // The caller owns this, and so can move it. The files are in its `data`.
  fs::path storage(const resolved::Storage& storage) const {
    return storage.existing() ? kept_storage(storage) : root / "storage" / storage.id();
  }
  // Where a later cluster that names the same resource as existing looks.
  fs::path kept_storage(const resolved::Storage& storage) const;
};

ClusterFolder director_view(const fs::path& home, const std::string& cluster_uid);
ClusterFolder holder_view();

// Makes this process's program the cluster's, unless it is that already.
void provide_program(const ClusterFolder& folder);

// Removes a folder whose files may have a cluster's ids.
void erase_folder(const fs::path& folder, const fs::path& program);

// In the holder's own /run, which ends with it.
inline constexpr const char* kHolderScratch = "/run/hostler";
inline constexpr const char* kImageMountPoint = "/run/hostler/image";
fs::path host_mount_point(int index);

}  // namespace hostler::local
