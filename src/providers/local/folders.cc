#include "providers/local/folders.h"

#include "base/text.h"

namespace hostler::local {

fs::path ClusterFolder::kept_storage(const resolved::Storage& storage) const {
  const char* kind = storage.kind() == resolved::Storage::BUCKET   ? "bucket-"
                     : storage.kind() == resolved::Storage::LUSTRE ? "lustre-"
                                                                   : "filestore-";
  return existing_storage / (kind + replace_all(storage.resource(), "/", "+"));
}

ClusterFolder director_view(const fs::path& home, const std::string& cluster_uid) {
  return {home / "clusters" / cluster_uid, home / "storage"};
}

ClusterFolder holder_view() { return {fs::path(kHolderScratch) / "cluster", fs::path(kHolderScratch) / "storage"}; }

fs::path host_mount_point(int index) { return fs::path(kHolderScratch) / "mounts" / std::to_string(index); }

}  // namespace hostler::local
