#include "providers/local/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "proto/holder.pb.h"
#include "providers/local/database_template.h"
#include "providers/local/namespaces.h"
#include "providers/local/network.h"

namespace hostler::local {
namespace {

// A descriptor that survives exec, and is never closed.
int keep_open(const Fd& file) { return checked(dup(file.get()), "keep a file open"); }

// Root inside cannot pass the caller's private folders, so they are opened first and bound to short paths.
void enter_cluster(const ClusterFolder& folder, const rpc::HolderSettings& settings) {
  const ClusterFolder inside = holder_view();
  std::vector<std::pair<Fd, fs::path>> binds;
  binds.emplace_back(open_file(folder.root, O_PATH), inside.root);
  binds.emplace_back(open_file(folder.existing_storage, O_PATH), inside.existing_storage);
  for (int i = 0; i < settings.host_mounts_size(); ++i) {
    binds.emplace_back(open_file(settings.host_mounts(i).host_path(), O_PATH | O_DIRECTORY), host_mount_point(i));
  }
  const bool has_image = !settings.image().empty();
  if (has_image) binds.emplace_back(open_file(settings.image(), O_PATH | O_DIRECTORY), kImageMountPoint);
  become_namespace_root();
  mount_filesystem("tmpfs", "/run", 0, "mode=755");
  for (const auto& [source, target] : binds) bind_folder(source, target);
  if (has_image) make_read_only(kImageMountPoint);
  mount_filesystem("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "");
  // Where the caller is mapped, runc could make cgroups in the caller's name, and would leave them behind.
  make_read_only("/sys/fs/cgroup");
  fs::current_path("/");
}

// slirp4netns ends when `alive` closes. It never lets the cluster reach the host's loopback address.
void start_slirp(pid_t holder, const Fd& alive, const Fd& launch_lock, const Fd& log) {
  Pipe ready;
  Process::spawn({.argv = {"slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback", "--enable-seccomp",
                           "--exit-fd=3", "--ready-fd=4", std::to_string(holder), kUplink}},
                 {{STDOUT_FILENO, log.get()},
                  {STDERR_FILENO, log.get()},
                  {3, alive.get()},
                  {4, ready.write_end.get()},
                  {5, launch_lock.get()}});
  ready.write_end.close();
  if (read_all(ready.read_end.get(), 1).empty()) throw Error(ErrorKind::kFailed, "slirp4netns did not start");
}

}  // namespace

void launch_holder(const ClusterFolder& folder) {
  const Fd launch_lock = open_file(folder.launch_lock(), O_RDWR | O_CREAT, 0600);
  bool running = false;
  const bool settled = poll_until(30s, [&] {
    running = lock_holder(folder.holder_lock()).has_value();
    return running || flock(launch_lock.get(), LOCK_EX | LOCK_NB) == 0;
  });
  if (!settled) throw Error(ErrorKind::kTransient, "an earlier start of the cluster has not ended");
  if (running) return;

  provide_program(folder);
  // Where an earlier release kept it.
  fs::remove(folder.root / "hostler");

  const auto settings = from_json<rpc::HolderSettings>(read_file(folder.settings()));
  if (settings.image().empty()) provide_database_template(folder);
  const Fd log = open_file(folder.log(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
  const Pipe alive;
  const IdMap ids = caller_id_map(settings.host_mounts().empty() ? CallerMapping::kNone : CallerMapping::kAsOwner);
  Process holder = start_in_namespaces(ids, [&] {
    // Closing any descriptor of a file drops its lock, so this one is opened to stay.
    const int lock = open(folder.holder_lock().c_str(), O_RDWR | O_CREAT, 0600);
    if (!try_lock(lock)) throw_errno("lock the cluster");
    setsid();
    dup2(log.get(), STDOUT_FILENO);
    dup2(log.get(), STDERR_FILENO);
    keep_open(alive.write_end);
    enter_cluster(folder, settings);
    exec_program({holder_view().program(), "internal", "holder", folder.root.filename()});
  });
  if (!settings.internet()) return;
  try {
    start_slirp(holder.pid(), alive.read_end, launch_lock, log);
  } catch (const Error& error) {
    holder.stop(0ms);
    throw Error(error.kind(), fmt::format("{}: {}", error.what(), tail_file(folder.log(), 3)));
  }
}

}  // namespace hostler::local
