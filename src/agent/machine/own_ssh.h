#pragma once

#include <string>

#include "agent/machine/journal.h"
#include "proto/agent.pb.h"

// A real machine keeps its own OpenSSH and host key. hostler adds to their settings.
namespace hostler::agent {

// The steward's orders put keys here too.
inline constexpr const char* kOwnSshFolder = "/etc/ssh/hostler";

// The values of a setting in the output of `sshd -T`. Its name is in lower case.
Strings sshd_values(const std::string& dump, const std::string& name);
// Root on any node can write to the shared homes, and a cloud's controller has credentials that are not for nodes.
enum class HomeKeys { kTrusted, kIgnored };

// hostler's places for keys, followed by those that sshd had.
Strings authorized_keys_files(const std::string& ordered_folder, const Strings& present, HomeKeys home_keys);
// One of those, as sshd reads it for this user.
fs::path expand_keys_file(const std::string& pattern, const std::string& user, const std::string& home, uid_t uid);

// Settings that sshd rejects are taken back, and thrown. Returns the public host key.
std::string configure_ssh(const rpc::SshOrders& orders, HomeKeys home_keys, const Journal& journal);
// Copies the user's authorized keys that a mount at `path` is about to hide, to where sshd looks too.
void keep_keys(const std::string& user, const fs::path& path, const Journal& journal);
// Sessions go on.
void reload_sshd();

}  // namespace hostler::agent
