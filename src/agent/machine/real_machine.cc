#include "agent/machine/real_machine.h"

#include <memory>

#include "agent/accounts.h"
#include "agent/machine/adoption.h"
#include "agent/machine/claimed_files.h"
#include "agent/machine/exports.h"
#include "agent/machine/mounts.h"
#include "agent/machine/own_ssh.h"
#include "agent/machine/system_files.h"
#include "base/crypto.h"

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

std::optional<StorageKeeper::Delay> RealMachine::advance_storage() {
  if (storage_ready_ && has_lost_mount()) storage_.forget();
  auto delay = storage_.advance(storage_revision_, storage_work_);
  storage_ready_ = !delay;
  return delay;
}

}  // namespace hostler::agent
