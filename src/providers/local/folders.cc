#include "providers/local/folders.h"

#include "base/process.h"
#include "base/side_effect.h"

namespace hostler::local {

fs::path ClusterFolder::kept_storage(const resolved::Storage& storage) const {
  const char* kind = storage.kind() == resolved::Storage::BUCKET   ? "bucket-"
                     : storage.kind() == resolved::Storage::LUSTRE ? "lustre-"
                     : storage.kind() == resolved::Storage::NFS    ? "nfs-"
                                                                   : "filestore-";
  return existing_storage / (kind + replace_all(storage.resource(), "/", "+"));
}

ClusterFolder director_view(const fs::path& home, const std::string& cluster_uid) {
  return {home / "clusters" / cluster_uid, home / "storage"};
}

ClusterFolder holder_view() { return {fs::path(kHolderScratch) / "cluster", fs::path(kHolderScratch) / "storage"}; }

void provide_program(const ClusterFolder& folder) {
  const fs::path own = fs::canonical("/proc/self") / "exe";
  if (fs::exists(folder.program()) && run({.argv = {"cmp", own, folder.program()}}).ok) return;
  const SideEffect effect("copy the program");
  const fs::path draft = folder.program().string() + ".new";
  make_folder(draft.parent_path(), 0755);
  fs::copy_file(own, draft, fs::copy_options::overwrite_existing);
  fs::permissions(draft, static_cast<fs::perms>(0755));
  fs::rename(draft, folder.program());
}

void erase_folder(const fs::path& folder, const fs::path& program) {
  const SideEffect effect("erase " + folder.string());
  // Root can do it directly, and so can anyone where namespaces never worked.
  std::error_code not_ours;
  fs::remove_all(folder, not_ours);
  if (not_ours) run_checked({.argv = {program, "internal", "erase", folder}, .timeout = 1h});
}

fs::path host_mount_point(int index) { return fs::path(kHolderScratch) / "mounts" / std::to_string(index); }

}  // namespace hostler::local
