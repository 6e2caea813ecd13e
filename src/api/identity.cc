#include "api/identity.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/user.h"
#include "net/ssh.h"

namespace hostler::api {

std::string cluster_login() { return getuid() == 0 ? "admin" : caller_login(); }

resolved::Owner owner_identity(const Home& home) {
  home.create();
  const fs::path public_key = home.ssh_key().string() + ".pub";
  make_folder(public_key.parent_path(), 0700);
  // Two first deploys at once must end up with one key.
  const Fd folder = open_file(public_key.parent_path(), O_RDONLY);
  flock(folder.get(), LOCK_EX);
  if (!fs::exists(public_key) || !fs::exists(home.ssh_key())) {
    const SshKey key = make_ssh_key("hostler");
    fs::remove(public_key);
    write_file(home.ssh_key(), key.private_key, {.mode = 0600, .durable = true});
    write_file(public_key, key.public_key + "\n", {.durable = true});
  }
  resolved::Owner owner;
  owner.set_login(cluster_login());
  owner.set_ssh_public_key(std::string(trim(read_file(public_key))));
  return owner;
}

std::string trusted_director_key(const Home& home, const resolved::Cluster& cluster) {
  if (cluster.owner().ssh_public_key() == owner_identity(home).ssh_public_key())
    return cluster.owner().ssh_public_key();
  throw Error(ErrorKind::kWrongState, "the cluster does not trust this director's SSH key",
              "Deploy its file again, through this director.");
}

}  // namespace hostler::api
