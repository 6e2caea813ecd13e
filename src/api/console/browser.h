#pragma once

#include "api/console/sessions.h"
#include "api/peer.h"
#include "net/http.h"

// What a browser's request says about the page that made it. Pure; each refusal is thrown as kDenied.
namespace hostler::api {

// A name that is not the server's may be one that a foreign page has pointed at this machine.
void require_own_host(const HttpRequest& request, const Peer& peer, const Strings& public_origins);
// That, and that the page is the console's. Only a plain GET may leave its origin out.
void require_own_page(const HttpRequest& request, const Peer& peer, const Strings& public_origins);

// "HTTPS://Host:443/" is "https://host". Anything but a scheme, a host and a port is thrown as kInvalid.
std::string origin_of(std::string_view url);

// Each is empty if the request lacks it.
SessionSecrets session_secrets(const HttpRequest& request);
// For Set-Cookie. An empty value removes the cookie.
std::string session_cookie(const HttpRequest& request, const std::string& value);

}  // namespace hostler::api
