#include "net/ssh.h"

#include "base/process.h"

namespace hostler {

SshKey make_ssh_key(const std::string& comment) {
  const TemporaryFolder folder;
  run_checked({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", comment, "-f", folder.path() / "key"}});
  return {read_file(folder.path() / "key"), std::string(trim(read_file(folder.path() / "key.pub")))};
}

}  // namespace hostler
