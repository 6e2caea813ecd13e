#pragma once

#include <string>

#include "proto/machine.pb.h"
#include "proto/resolved.pb.h"

namespace hostler::gce {

// The account through which an instance's maker reaches it. It may use sudo.
inline constexpr const char* kLinkUser = "hostler-link";

// Guest attributes that the boot script sets as it ends: one or the other.
inline constexpr const char* kBootAttributes = "hostler/";
inline constexpr const char* kHostKeyAttribute = "host-key";
inline constexpr const char* kFailureAttribute = "failure";

// The start-up script of a group's instances, which installs the agent at every boot. It holds no secret.
// Throws kInvalid if the cluster has no program for the group's architecture.
std::string boot_script(const resolved::Cluster& cluster, const resolved::MachineGroup& group, rpc::Role role,
                        const std::string& link_public_key);
// Puts the cluster's present program in the place of another. Only the agent and the steward restart.
std::string renewal_script(const resolved::Cluster& cluster, const std::string& architecture);
std::string with_link_key(const std::string& script, const std::string& link_public_key);

// A shell function for any script that mounts a disk which outlives its machine.
inline constexpr const char* kFormatIfEmpty = R"sh(
format_if_empty() {
  status=0
  blkid "$1" >/dev/null || status=$?
  # Only 2 says that the disk is empty.
  case $status in
    0) ;;
    2) mkfs.ext4 -q "$1" ;;
    *) echo "cannot tell what $1 holds"; return 1 ;;
  esac
}
)sh";

}  // namespace hostler::gce
