#pragma once

#include "director/steward_client.h"
#include "proto/director.pb.h"

// A backup as a file on the director's machine, and its way from and to a controller.
namespace hostler::director {

struct Backup {
  stored::Cluster cluster;
  int64_t time = 0;
};

// Throws kInvalid unless it is a whole backup that this hostler can read.
Backup read_backup(const fs::path& file);
// The file appears whole or not at all.
void fetch_backup(const StewardClient& steward, const stored::Cluster& cluster, const fs::path& file);
// To a steward that then awaits its cluster. It takes each operation's backup once.
void send_backup(const StewardClient& steward, const fs::path& file, const std::string& operation);

// Leaves the steward a copy, which `import` asks for.
void deposit_record(const StewardClient& steward, const stored::Cluster& cluster);
stored::Cluster deposited_record(const StewardClient& steward);

}  // namespace hostler::director
