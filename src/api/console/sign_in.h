#pragma once

#include "api/call.h"

namespace hostler::api {

// The routes under /hostler/v1/session. They take callers who have no role yet.
const std::vector<Route>& sign_in_routes();

// Of the proxies in front of the port that the call came to.
Strings public_origins(const Call& call);
// Checks that the console's own page made the request. Nothing if that has no session.
std::optional<SignedIn> find_session(const Call& call);

}  // namespace hostler::api
