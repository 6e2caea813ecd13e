#pragma once

#include <optional>
#include <string>

#include "agent/machine/journal.h"
#include "agent/machine/silence_watch.h"
#include "agent/machine/storage_keeper.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// Carries out orders on a machine that has a life of its own, so that all can be undone.
class RealMachine {
 public:
  explicit RealMachine(rpc::MachineSettings settings) : settings_(std::move(settings)) {}

  // Accounts, files and SSH. Returns the orders with this machine's ids.
  rpc::Orders prepare(const rpc::Orders& orders);
  // Exports, mounts and homes, for the orders last prepared. It never blocks for long. Empty once they are done.
  std::optional<StorageKeeper::Delay> advance_storage();

  // How soon advance_storage() wants to be called again, once it is done.
  Duration storage_interval() const { return home_watch_ ? 10s : 60s; }
  // The shared home was unmounted because its server is silent, and no job may start until it is back.
  bool lacks_home() const { return lacks_home_; }

  const std::string& ssh_host_key() const { return ssh_host_key_; }

 private:
  void free_login();

  rpc::MachineSettings settings_;
  Journal journal_;
  std::string ssh_host_key_;
  std::string storage_revision_;
  StorageKeeper::Work storage_work_;
  bool storage_ready_ = false;
  // The path of the mount that hides the home of the link's user, if one does.
  std::string home_mount_;
  std::optional<SilenceWatch> home_watch_;
  bool lacks_home_ = false;
  StorageKeeper storage_{2min};
};

}  // namespace hostler::agent
