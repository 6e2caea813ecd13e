#pragma once

#include <string>

namespace hostler {

struct SshKey {
  std::string private_key;
  // One line, without its end.
  std::string public_key;
};

// Ed25519, in OpenSSH's formats.
SshKey make_ssh_key(const std::string& comment);
// The same for the same 32 secret bytes, and fast enough for thousands of users.
SshKey ssh_key_from_seed(const std::string& seed);

}  // namespace hostler
