#pragma once

#include <optional>
#include <string>

#include "agent/machine/journal.h"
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

  const std::string& ssh_host_key() const { return ssh_host_key_; }

 private:
  rpc::MachineSettings settings_;
  Journal journal_;
  std::string ssh_host_key_;
  std::string storage_revision_;
  StorageKeeper::Work storage_work_;
  bool storage_ready_ = false;
  StorageKeeper storage_{2min};
};

}  // namespace hostler::agent
