#pragma once

#include "proto/resolved.pb.h"
#include "spec/checker.h"

// The parts of validate() and resolve() that are about machines which exist already.
namespace hostler {

inline constexpr const char* kHostsProvider = "hosts";

bool is_for_hosts(const model::Cluster& spec);

// Entries such as admin@node[1-3], one name each. Throws kInvalid.
Strings expand_hosts(const google::protobuf::RepeatedPtrField<std::string>& entries);
// "node1" for "admin@node1".
std::string machine_of(const std::string& destination);

// On the hosts provider, what is missing or cannot be had there. On any other, that the spec names no host.
void check_hosts(const model::Cluster& spec, Checker& check);
// Puts the hosts in place of made machines. What only the hosts can tell is left to the provider's survey.
void resolve_hosts(const model::Cluster& spec, resolved::Cluster& cluster);

}  // namespace hostler
