#pragma once

#include <string>

#include "base/text.h"
#include "proto/agent.pb.h"
#include "proto/machine.pb.h"
#include "slurm/installation.h"

// How each daemon is set up, started and probed. Each function adds one to a machine's orders.
namespace hostler::steward {

void add_folder(rpc::Orders& orders, const std::string& path, uint32_t mode, uint32_t owner = 0);
// The folder is emptied of whatever is not ordered.
void add_exclusive_folder(rpc::Orders& orders, const std::string& path);
void add_file(rpc::Orders& orders, const std::string& path, const std::string& content, uint32_t mode,
              uint32_t owner = 0);
rpc::Daemon& add_daemon(rpc::Orders& orders, const std::string& name, const Strings& command, uint32_t uid = 0);

inline constexpr const char* kAuthorizedKeysFolder = "/etc/ssh/authorized_keys.d";

// The controller lets in no key of ~/.ssh/authorized_keys, which root on any node can write.
void add_sshd(rpc::Orders& orders, const std::string& host_key, rpc::Role role);
// munged, or Slurm's own key and perhaps sackd.
void add_authentication(rpc::Orders& orders, slurm::Auth auth, const std::string& key, rpc::Role role, bool sackd);
rpc::Daemon& add_slurmdbd(rpc::Orders& orders, const std::string& configuration);
void add_slurmctld(rpc::Orders& orders, const std::string& revision, const Strings& prepare_command);
// `resumed` makes the node report its own start as its boot, which Slurm waits for.
rpc::Daemon& add_slurmd(rpc::Orders& orders, const std::string& node, bool resumed, const std::string& revision);

}  // namespace hostler::steward
