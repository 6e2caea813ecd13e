#include "providers/local/namespaces.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"

namespace hostler::local {
namespace {

void require_success(Process process, const std::string& what) {
  if (!process.wait(1h) || !process.succeeded()) throw Error(ErrorKind::kFailed, "cannot " + what);
}

}  // namespace

Process start_in_namespaces(const IdMap& ids, const std::function<void()>& body) {
  Pipe mapped;
  Pipe failure;
  constexpr long kFlags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS;
  // Without a stack, clone returns twice as fork does.
  const auto pid =
      static_cast<pid_t>(checked(syscall(SYS_clone, kFlags | SIGCHLD, 0, 0, 0, 0), "make a user namespace"));
  if (pid == 0) {
    mapped.write_end.close();
    try {
      if (read_all(mapped.read_end.get()).empty()) _exit(1);
      checked(mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "mount in a user namespace");
      body();
      _exit(0);
    } catch (const std::exception& error) {
      write_all(failure.write_end.get(), error.what());
      _exit(1);
    }
  }
  failure.write_end.close();
  auto process = Process::attach(pid);
  if (!process) throw_errno("watch the namespace's first process");
  apply_id_map(pid, ids);
  write_all(mapped.write_end.get(), ".");
  mapped.write_end.close();
  if (const std::string message = read_all(failure.read_end.get()); !message.empty()) {
    process->wait(10s);
    throw Error(ErrorKind::kFailed, message);
  }
  return std::move(*process);
}

void become_namespace_root() {
  checked(setgroups(0, nullptr), "drop the caller's groups");
  checked(setresgid(0, 0, 0), "become root in the namespace");
  checked(setresuid(0, 0, 0), "become root in the namespace");
  umask(022);
}

void mount_filesystem(const std::string& type, const fs::path& target, unsigned long flags,
                      const std::string& options) {
  const std::string action = fmt::format("mount {} on {}", type, target.string());
  checked(mount(type.c_str(), target.c_str(), type.c_str(), flags, options.c_str()), action);
}

void bind_folder(const Fd& source, const fs::path& target) {
  fs::create_directories(target);
  const std::string path = fmt::format("/proc/self/fd/{}", source.get());
  checked(mount(path.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "bind a folder");
}

void make_read_only(const fs::path& mount_point) {
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY};
  checked(mount_setattr(AT_FDCWD, mount_point.c_str(), AT_RECURSIVE, &change, sizeof(change)),
          "make a mount read-only");
}

void mount_overlay(const fs::path& base, const fs::path& disk, const fs::path& target) {
  for (const fs::path& folder : {disk / "changes", disk / "work", target}) fs::create_directories(folder);
  // Without `volatile`, each unmount would flush the host's whole file system.
  mount_filesystem("overlay", target, 0,
                   fmt::format("lowerdir={0},upperdir={1}/changes,workdir={1}/work,userxattr,volatile", base.string(),
                               disk.string()));
}

void erase_as_namespace_root(const fs::path& folder) {
  require_success(start_in_namespaces(caller_id_map(CallerMapping::kBeside),
                                      [&] {
                                        fs::current_path(folder.parent_path());
                                        become_namespace_root();
                                        exec_program({"rm", "-rf", "--", folder.filename()});
                                      }),
                  "remove " + folder.string());
}

void try_namespaces(const fs::path& folder) {
  require_success(start_in_namespaces(caller_id_map(CallerMapping::kNone),
                                      [&] {
                                        fs::current_path(folder);
                                        become_namespace_root();
                                        mount_filesystem("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "");
                                        make_read_only("/sys/fs/cgroup");
                                        fs::create_directory("base");
                                        mount_overlay("base", "disk", "root");
                                      }),
                  "use namespaces");
}

}  // namespace hostler::local
