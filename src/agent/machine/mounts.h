#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/machine/journal.h"
#include "proto/agent.pb.h"

// What hostler has mounted since the boot. None of it is in /etc/fstab, so a missing server never holds up a boot.
namespace hostler::agent {

struct MountEntry {
  std::string path;
  std::string source;
};

// Of /proc/self/mountinfo, which can be read however a server fares.
std::vector<MountEntry> parse_mountinfo(std::string_view text);
Strings mount_command(const rpc::FileSystem& mount);

// Unmounts what is no longer ordered, and mounts what is missing. `link_user` stays able to log in.
// `announce` is told of each mount before it is tried.
void apply_mounts(const rpc::StorageOrders& orders, const std::string& link_user, const Journal& journal,
                  const std::function<void(const std::string&)>& announce);
// Whether somebody has unmounted one of them.
bool has_lost_mount();
// At once, even if they are in use or their server is gone.
void unmount_all();
// Likewise, with those inside it. False if hostler has mounted nothing at the path.
bool unmount_at(const std::string& path);

}  // namespace hostler::agent
