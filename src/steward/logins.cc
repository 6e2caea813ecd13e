#include "steward/logins.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/machine_layout.h"
#include "net/ssh.h"
#include "providers/provider.h"
#include "spec/machines.h"
#include "steward/daemons.h"

namespace hostler::steward {
namespace {

constexpr const char* kIdSeries = "uid";
// On gce. Above what useradd and so Google's guest agent give, and below OS Login's.
constexpr int kCloudOwnerUid = 60001;

// A real machine may have folders of the sandboxes' names already.
struct KeyFolders {
  std::string authorized;
  std::string own;
};

KeyFolders key_folders(const resolved::Cluster& cluster) {
  if (has_real_machines(cluster)) return {"/etc/ssh/hostler/authorized_keys", "/etc/ssh/hostler/user_keys"};
  return {kAuthorizedKeysFolder, "/etc/ssh/user_keys"};
}

void add_accounts(const resolved::Cluster& cluster, const LoginIds& ids, rpc::Orders& orders) {
  std::map<std::string, rpc::Group> groups;
  for (const resolved::User& user : cluster.users()) {
    rpc::Account& account = *orders.add_accounts();
    account.set_name(user.name());
    account.set_uid(ids.at(user.name()));
    account.set_gid(user.gid());
    account.set_home(user.home().empty() ? "/home/" + user.name() : user.home());
    for (const std::string& group : user.groups()) groups[group].add_members(user.name());
  }
  for (auto& [name, group] : groups) {
    group.set_name(name);
    const auto stated = cluster.group_ids().find(name);
    group.set_gid(stated != cluster.group_ids().end() ? stated->second : ids.at(name));
    *orders.add_groups() = std::move(group);
  }
}

// Naming one key hides the usual ones, so they are named too.
std::string client_settings(const resolved::Cluster& cluster, const Strings& hosts) {
  return fmt::format(R"(Host {}
  IdentityFile {}/%u
  IdentityFile ~/.ssh/id_ed25519
  IdentityFile ~/.ssh/id_ecdsa
  IdentityFile ~/.ssh/id_rsa
  CheckHostIP no
)",
                     join(hosts, " "), key_folders(cluster).own);
}

void add_sandbox_client(const resolved::Cluster& cluster, const rpc::Secrets& secrets, rpc::Orders& orders) {
  const Strings octets = split(machine_address(0), '.');
  const Strings hosts{cluster.name() + "-*", "localhost", fmt::format("{}.{}.*", octets.at(0), octets.at(1))};
  add_file(orders, "/etc/ssh/ssh_known_hosts", fmt::format("{} {}\n", join(hosts, ","), secrets.ssh_host_public_key()),
           0644);
  add_file(orders, "/etc/ssh/ssh_config", client_settings(cluster, hosts), 0644);
}

// The key that all sandboxes have as their host key signs those of real machines.
void add_real_client(const resolved::Cluster& cluster, const rpc::Secrets& secrets, rpc::Orders& orders) {
  constexpr const char* kKnownHosts = "/etc/ssh/hostler/known_hosts";
  Strings hosts{"localhost"};
  std::string ports;
  if (is_of_hosts(cluster)) {
    for (const MachineSlot& slot : machine_slots(cluster)) {
      hosts.insert(hosts.end(), {slot.name, slot.host->address()});
      const int port = slot.host->ssh_port();
      if (port == 0 || port == layout::kSshPort) continue;
      ports += fmt::format("Host {} {}\n  Port {}\n", slot.name, slot.host->address(), port);
    }
  } else {
    hosts.push_back(cluster.name() + "-*");
  }
  add_file(orders, kKnownHosts, fmt::format("@cert-authority * {}\n", secrets.ssh_host_public_key()), 0644);
  orders.mutable_ssh()->set_client_settings(
      fmt::format("{}  IdentityFile ~/.ssh/id_ed25519_sk\n  IdentityFile ~/.ssh/id_ecdsa_sk\n"
                  "  GlobalKnownHostsFile /etc/ssh/ssh_known_hosts {}\n{}",
                  client_settings(cluster, hosts), kKnownHosts, ports));
}

LoginIds stated_uids(const resolved::Cluster& cluster) {
  LoginIds stated;
  for (const resolved::User& user : cluster.users()) {
    if (user.uid() != 0) stated[user.name()] = user.uid();
  }
  return stated;
}

}  // namespace

void check_stated_uids(State& state, const resolved::Cluster& cluster) {
  if (!is_of_hosts(cluster)) state.require_available(kIdSeries, stated_uids(cluster));
}

LoginIds allocate_login_ids(State& state, const resolved::Cluster& cluster) {
  // The hosts have the last word on ids, and the director has asked them.
  if (is_of_hosts(cluster)) {
    LoginIds ids;
    for (const resolved::User& user : cluster.users()) ids[user.name()] = user.uid();
    return ids;
  }
  const std::string& owner = cluster.owner().login();
  Strings names;
  for (const resolved::User& user : cluster.users()) names.push_back(user.name());
  for (const resolved::User& user : cluster.users())
    names.insert(names.end(), user.groups().begin(), user.groups().end());
  std::erase(names, owner);
  const int owner_uid = has_real_machines(cluster) ? kCloudOwnerUid : layout::kOwnerUid;
  const LoginIds stated = stated_uids(cluster);
  LoginIds ids = state.allocate(kIdSeries, names, owner_uid + 1, layout::kLastUserUid, stated);
  ids[owner] = has_real_machines(cluster) && stated.contains(owner) ? stated.at(owner) : owner_uid;
  return ids;
}

rpc::Orders login_orders(const resolved::Cluster& cluster, const LoginIds& ids, const rpc::Secrets& secrets,
                         bool controller) {
  rpc::Orders orders;
  add_accounts(cluster, ids, orders);
  const KeyFolders folders = key_folders(cluster);
  if (has_real_machines(cluster)) {
    orders.mutable_ssh()->set_authorized_keys_folder(folders.authorized);
    orders.mutable_ssh()->set_host_authority(secrets.ssh_host_private_key());
    add_exclusive_folder(orders, folders.authorized);
    // On the controller too, which may have taken logins before.
    add_exclusive_folder(orders, folders.own);
    if (!controller) add_real_client(cluster, secrets, orders);
  } else if (!controller) {
    add_exclusive_folder(orders, folders.own);
    add_sandbox_client(cluster, secrets, orders);
  }
  std::string sudoers;
  for (const resolved::User& user : cluster.users()) {
    if (controller && user.name() != cluster.owner().login()) continue;
    if (user.sudo()) sudoers += fmt::format("\"{}\" ALL=(ALL:ALL) NOPASSWD: ALL\n", user.name());
    // A team's director holds the owner's key, and signs its users' keys with it.
    Strings keys{cluster.owner().ssh_public_key(),
                 fmt::format("cert-authority,principals=\"{}\" {}", ssh_principal(cluster.uid()),
                             cluster.owner().ssh_public_key())};
    keys.insert(keys.end(), user.ssh_keys().begin(), user.ssh_keys().end());
    // Root on any node can read these keys, so the controller takes none of them.
    if (!controller) {
      const SshKey key = ssh_key_from_seed(derive_secret(secrets.authority_key(), "ssh key of " + user.name()));
      keys.push_back(key.public_key);
      add_file(orders, fmt::format("{}/{}", folders.own, user.name()), key.private_key, 0400, ids.at(user.name()));
    }
    add_file(orders, fmt::format("{}/{}", folders.authorized, user.name()), join(keys, "\n") + "\n", 0644);
  }
  add_file(orders, "/etc/sudoers.d/hostler", sudoers, 0440);
  return orders;
}

}  // namespace hostler::steward
