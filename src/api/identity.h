#pragma once

#include <string>

#include "api/home.h"
#include "proto/resolved.pb.h"

namespace hostler::api {

// The caller's own name, or "admin" for root.
std::string cluster_login();
// The login with the caller's public key, which is made at its first use.
resolved::Owner owner_identity(const Home& home);
// That public key. Thrown as kWrongState if the cluster does not trust it.
std::string trusted_director_key(const Home& home, const resolved::Cluster& cluster);

}  // namespace hostler::api
