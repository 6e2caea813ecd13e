#include "agent/machine/real_machine.h"

#include <algorithm>
#include <memory>

#include "agent/accounts.h"
#include "agent/machine/adoption.h"
#include "agent/machine/claimed_files.h"
#include "agent/machine/exports.h"
#include "agent/machine/mounts.h"
#include "agent/machine/own_ssh.h"
#include "agent/machine/system_files.h"
#include "base/crypto.h"
#include "base/log.h"
#include "base/paths.h"

namespace hostler::agent {
namespace {

// The storage, and the accounts whose homes are hostler's to make.
rpc::Orders storage_part(const rpc::Orders& orders) {
  rpc::Orders part;
  *part.mutable_storage() = orders.storage();
  for (const rpc::Account& account : orders.accounts()) {
    if (orders.make_homes() && is_within(account.home(), "/home")) *part.add_accounts() = account;
  }
  return part;
}

std::string mount_over_home(const rpc::StorageOrders& storage, const std::string& user) {
  const Strings entries = user.empty() ? Strings() : look_up_entries("passwd", {user});
  if (entries.empty()) return {};
  const std::string home = split(entries.front(), ':').at(5);
  const auto mount =
      std::ranges::find_if(storage.mounts(), [&](const auto& one) { return is_within(home, one.path()); });
  return mount == storage.mounts().end() ? "" : mount->path();
}

// Each step has a socket there.
bool runs_jobs() {
  std::error_code missing;
  return std::ranges::any_of(fs::directory_iterator("/var/spool/slurmd", missing),
                             [&](const fs::directory_entry& entry) { return entry.is_socket(missing); });
}

}  // namespace

rpc::Orders RealMachine::prepare(const rpc::Orders& orders) {
  // First, for a new account may have the uid of one that goes.
  remove_unordered_accounts(orders, journal_);
  rpc::Orders local = adopt_accounts(orders, journal_);
  journal_.claim(kOwnSshFolder);
  claim_files(local, journal_);
  const bool has_cloud_rights = settings_.controller() && settings_.provider() == "gce";
  ssh_host_key_ = configure_ssh(local.ssh(), has_cloud_rights ? HomeKeys::kIgnored : HomeKeys::kTrusted, journal_);

  const auto part = std::make_shared<const rpc::Orders>(storage_part(local));
  const std::string home_mount = mount_over_home(part->storage(), settings_.link_user());
  if (std::exchange(home_mount_, home_mount) != home_mount) home_watch_.reset();
  storage_revision_ = fingerprint(part->SerializeAsString());
  storage_work_ = [this, part](const auto& announce) {
    announce("exporting the shares");
    export_shares(part->storage(), journal_);
    apply_mounts(part->storage(), settings_.link_user(), journal_, announce);
    announce("making folders on shared storage");
    for (const rpc::Folder& folder : part->storage().folders()) {
      if (!is_present(folder.path())) make_folder(folder.path(), folder.mode());
    }
    make_homes(*part);
  };
  return local;
}

// sshd enters a user's home before all else, so a login hangs for as long as the home's server does. Jobs come first:
// they wait for that server, and would fail without its files.
void RealMachine::free_login() {
  if (!home_watch_) home_watch_.emplace(Strings{"stat", "--file-system", home_mount_}, 45s);
  if (!home_watch_->is_silent() || runs_jobs()) return;
  home_watch_.reset();
  if (!unmount_at(home_mount_)) return;
  log("the server of {} does not answer; unmounted it, so that {} can log in", home_mount_, settings_.link_user());
  lacks_home_ = true;
  storage_.forget();
}

std::optional<StorageKeeper::Delay> RealMachine::advance_storage() {
  if (storage_ready_ && !home_mount_.empty()) free_login();
  if (storage_ready_ && has_lost_mount()) storage_.forget();
  auto delay = storage_.advance(storage_revision_, storage_work_);
  storage_ready_ = !delay;
  lacks_home_ &= !storage_ready_;
  return delay;
}

}  // namespace hostler::agent
