#pragma once

#include <functional>

#include "agent/machine/journal.h"
#include "proto/agent.pb.h"

// A real machine's accounts and groups. One that exists is adopted by its name, and never edited but for members.
namespace hostler::agent {

// As look_up_entries(). It is asked only for what the machine's files lack.
using Directory = std::function<Strings(const std::string& database, const Strings& keys)>;

// Makes the ordered accounts, groups and memberships that are missing. Returns the orders with the ids and homes
// that the accounts have on this machine, in the files, folders and daemons too.
rpc::Orders adopt_accounts(const rpc::Orders& orders, const Journal& journal,
                           const Directory& directory = look_up_entries);

// Removes the accounts, groups and memberships that hostler made and that the orders lack. Homes stay.
void remove_unordered_accounts(const rpc::Orders& orders, const Journal& journal);

}  // namespace hostler::agent
