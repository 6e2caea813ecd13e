#pragma once

#include "api/backend.h"
#include "api/peer.h"
#include "net/http.h"

namespace hostler::api {

// The routes for one connection. On TCP, every request but those for the console's files and its sign-in needs a token
// or a session.
HttpService route_connection(Backend& backend, const Peer& peer);

// Google's error body. hostler's own routes add a `hint`; elsewhere that ends the message.
HttpResponse error_response(const Error& error, bool own_route);

}  // namespace hostler::api
