#pragma once

#include <optional>
#include <string>

#include "net/remote_shell.h"
#include "providers/gce/client.h"

// The way to an instance for whoever made it: SSH, with a host key that Compute Engine vouches for.
namespace hostler::gce {

// Of a machine of the cluster, wherever it is.
std::optional<Json> find_instance(Client& client, const resolved::Cluster& cluster, const std::string& name);

// "ssh-ed25519 KEY", once the boot script has ended. `instance` is "projects/P/zones/Z/instances/N".
// Throws kFailed, with the script's last words, if it has failed.
std::optional<std::string> host_key_of(Client& client, const std::string& instance);

// To the link account, trusting that key alone. It is kept in `folder`, in a file that has the instance's name.
SshTarget link_target(const std::string& name, const std::string& address, const std::string& host_key,
                      const fs::path& private_key, const fs::path& folder);

void push_credentials(const RemoteShell& shell, const std::string& credentials);
// Of renewal_script().
void run_renewal(const RemoteShell& shell, const std::string& script);

// The last lines of its serial console.
std::string serial_console(Client& client, const std::string& instance);

}  // namespace hostler::gce
