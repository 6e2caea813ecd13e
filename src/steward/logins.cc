#include "steward/logins.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/machine_layout.h"
#include "net/ssh.h"
#include "providers/provider.h"
#include "steward/daemons.h"

namespace hostler::steward {
namespace {

constexpr const char* kUserKeysFolder = "/etc/ssh/user_keys";
constexpr const char* kIdSeries = "uid";

void add_accounts(const resolved::Cluster& cluster, const LoginIds& ids, rpc::Orders& orders) {
  std::map<std::string, rpc::Group> groups;
  for (const resolved::User& user : cluster.users()) {
    rpc::Account& account = *orders.add_accounts();
    account.set_name(user.name());
    account.set_uid(ids.at(user.name()));
    account.set_home("/home/" + user.name());
    for (const std::string& group : user.groups()) groups[group].add_members(user.name());
  }
  for (auto& [name, group] : groups) {
    group.set_name(name);
    group.set_gid(ids.at(name));
    *orders.add_groups() = std::move(group);
  }
}

void add_ssh_client(const resolved::Cluster& cluster, const rpc::Secrets& secrets, rpc::Orders& orders) {
  const Strings octets = split(machine_address(0), '.');
  const Strings hosts{cluster.name() + "-*", "localhost", fmt::format("{}.{}.*", octets.at(0), octets.at(1))};
  add_exclusive_folder(orders, kUserKeysFolder);
  add_file(orders, "/etc/ssh/ssh_known_hosts", fmt::format("{} {}\n", join(hosts, ","), secrets.ssh_host_public_key()),
           0644);
  // Naming one key hides the usual ones, so they are named too.
  add_file(orders, "/etc/ssh/ssh_config",
           fmt::format(R"(Host {}
  IdentityFile {}/%u
  IdentityFile ~/.ssh/id_ed25519
  IdentityFile ~/.ssh/id_ecdsa
  IdentityFile ~/.ssh/id_rsa
  CheckHostIP no
)",
                       join(hosts, " "), kUserKeysFolder),
           0644);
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
  state.require_available(kIdSeries, stated_uids(cluster));
}

LoginIds allocate_login_ids(State& state, const resolved::Cluster& cluster) {
  const std::string& owner = cluster.owner().login();
  Strings names;
  for (const resolved::User& user : cluster.users()) names.push_back(user.name());
  for (const resolved::User& user : cluster.users())
    names.insert(names.end(), user.groups().begin(), user.groups().end());
  std::erase(names, owner);
  LoginIds ids = state.allocate(kIdSeries, names, layout::kOwnerUid + 1, layout::kLastUserUid, stated_uids(cluster));
  ids[owner] = layout::kOwnerUid;
  return ids;
}

rpc::Orders login_orders(const resolved::Cluster& cluster, const LoginIds& ids, const rpc::Secrets& secrets,
                         bool controller) {
  rpc::Orders orders;
  add_accounts(cluster, ids, orders);
  if (!controller) add_ssh_client(cluster, secrets, orders);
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
      add_file(orders, fmt::format("{}/{}", kUserKeysFolder, user.name()), key.private_key, 0400, ids.at(user.name()));
    }
    add_file(orders, fmt::format("{}/{}", kAuthorizedKeysFolder, user.name()), join(keys, "\n") + "\n", 0644);
  }
  add_file(orders, "/etc/sudoers.d/hostler", sudoers, 0440);
  return orders;
}

}  // namespace hostler::steward
