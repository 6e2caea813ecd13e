#include "cli/ssh_options.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/process.h"

namespace hostler::cli {
namespace {

// OpenSSH splits these as a shell does, and expands % in all but a program's name.
std::string word(const fs::path& path) {
  if (path.string().find_first_of("\n\\") != std::string::npos || path.string().find("${") != std::string::npos) {
    throw Error(ErrorKind::kInvalid, "OpenSSH cannot be given the path " + quote(path.string()));
  }
  return shell_quote(replace_all(path.string(), "%", "%%"));
}

}  // namespace

Strings ssh_options(const api::Home& home, const std::string& cluster) {
  return {
      "IdentityFile " + word(home.ssh_key()),
      "IdentitiesOnly yes",
      // ssh is handed the connection itself, so a session needs neither a relay nor the director.
      fmt::format("ProxyCommand {} internal connect {} {} %h", word(own_program()), word(home.path), cluster),
      "ProxyUseFdpass yes",
      // The key is asked for each time, so the entry still holds for a later cluster of this name.
      fmt::format("KnownHostsCommand {} internal host-key {} {}", shell_quote(own_program().string()), word(home.path),
                  cluster),
      "HostKeyAlias " + cluster,
      "HostKeyAlgorithms ssh-ed25519",
      "UserKnownHostsFile /dev/null",
      "StrictHostKeyChecking yes",
      // A third of the default's time.
      "KexAlgorithms curve25519-sha256",
  };
}

}  // namespace hostler::cli
