#pragma once

#include <string>

#include "base/process.h"
#include "proto/agent.pb.h"

// The MariaDB that keeps Slurm's accounting.
namespace hostler::steward {

// How a real machine's MariaDB is called.
struct DatabasePrograms {
  std::string server = "mariadbd";
  std::string installer = "mariadb-install-db";
  // Before 10.4, knowing users by their socket is a plugin.
  bool loads_socket_plugin = false;
};

DatabasePrograms find_database_programs();

// In a sandbox, which has no other.
void add_database(rpc::Orders& orders);
// Beside any of the machine's own: it has no port, and its own socket and options. Returns the socket.
std::string add_private_database(rpc::Orders& orders, const DatabasePrograms& programs);

// On the controller, in Slurm's database: for what sacctmgr cannot do.
RunResult run_statement(const std::string& statement);

}  // namespace hostler::steward
