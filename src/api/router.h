#pragma once

#include "api/backend.h"
#include "net/http.h"

namespace hostler::api {

// The routes for one connection. `address` is the peer's on TCP, where every request needs a token, and empty on the
// Unix socket.
HttpService route_connection(Backend& backend, const std::string& address);

// Google's error body. hostler's own routes add a `hint`; elsewhere that ends the message.
HttpResponse error_response(const Error& error, bool own_route);

}  // namespace hostler::api
