#include "providers/local/live_mounts.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>
#include <ranges>

#include "base/error.h"

namespace hostler::local {

void rebind(const Process& sandbox, const Strings& old_targets, const std::vector<Bind>& new_binds) {
  // <sys/mount.h> has the rest only from glibc 2.36, and before that clashes with <linux/mount.h>.
  constexpr int kDetach = 2;
  std::vector<Fd> trees;
  for (const Bind& bind : new_binds) {
    trees.emplace_back(static_cast<int>(
        checked(syscall(SYS_open_tree, AT_FDCWD, bind.source.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC),
                "bind " + bind.target)));
  }
  // In a thread of its own, which never returns from the sandbox's mounts.
  std::async(std::launch::async, [&] {
    checked(unshare(CLONE_FS), "leave the holder's root");
    checked(setns(sandbox.fd(), CLONE_NEWNS), "enter the sandbox");
    for (const std::string& target : std::views::reverse(old_targets)) syscall(SYS_umount2, target.c_str(), kDetach);
    for (size_t i = 0; i < trees.size(); ++i) {
      const std::string& target = new_binds[i].target;
      fs::create_directories(target);
      checked(syscall(SYS_move_mount, trees[i].get(), "", AT_FDCWD, target.c_str(), MOVE_MOUNT_F_EMPTY_PATH),
              "mount " + target);
    }
  }).get();
}

}  // namespace hostler::local
