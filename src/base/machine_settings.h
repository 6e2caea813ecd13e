#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "base/text.h"
#include "proto/installation.pb.h"

// What a machine of a cluster knows of itself.
namespace hostler {

// Absent in a sandbox, and wherever hostler is not installed.
std::optional<rpc::MachineSettings> machine_settings();

// The lines of passwd or group for these names or numbers, from all of the machine's sources, LDAP and OS Login too.
Strings look_up_entries(const std::string& database, const Strings& keys);

struct AccountIds {
  uid_t uid = 0;
  gid_t gid = 0;
};

// Throws kNotFound.
AccountIds account_ids(const std::string& name);
// A real machine's account `slurm` may have any ids.
AccountIds slurm_account();

}  // namespace hostler
