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
// The public half of the key in `file`, which is made if it is not there. `file`.pub keeps that half.
std::string kept_ssh_key(const std::string& file, const std::string& comment);
// The same for the same 32 secret bytes.
SshKey ssh_key_from_seed(const std::string& seed);

// The name in a certificate that opens this cluster and no other.
inline std::string ssh_principal(const std::string& cluster_uid) { return "hostler-" + cluster_uid; }

// A user's certificate, as one line, that is valid for five minutes. sshd logs `holder` at each login.
std::string certify_ssh_key(const std::string& authority_key_file, const std::string& public_key,
                            const std::string& principal, const std::string& holder);

}  // namespace hostler
