#include "api/console/browser.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/error.h"
#include "net/endpoint.h"
#include "net/websocket.h"

namespace hostler::api {
namespace {

constexpr uint16_t kHttpPort = 80;
constexpr uint16_t kHttpsPort = 443;

// With any port, since that may be a forwarded one.
bool names_loopback(const std::string& host) {
  try {
    const std::string name = Endpoint::parse(host, kHttpPort).host;
    return name == "localhost" || name == "::1" ||
           (name.starts_with("127.") && name.find_first_not_of("0123456789.") == std::string::npos);
  } catch (const Error&) {
    return false;
  }
}

// Under TLS the browser has checked the name against the certificate.
bool came_directly(const HttpRequest& request, const Peer& peer) {
  return peer.tls || names_loopback(lower(request.host));
}

// Two directors on one host would otherwise overwrite each other's.
std::string cookie_name(const HttpRequest& request) { return "hostler-" + fingerprint(lower(request.host)); }

const char* proxy_advice(const Peer& peer) {
  return peer.way == Peer::Way::kNetwork ? "Behind a proxy, give `hostler serve` the proxy's address as --public-url."
                                         : "Open the link that `hostler console` prints.";
}

}  // namespace

void require_own_host(const HttpRequest& request, const Peer& peer, const Strings& public_origins) {
  const auto is_named = [&](const std::string& origin) { return origin.ends_with("://" + lower(request.host)); };
  if (came_directly(request, peer) || std::ranges::any_of(public_origins, is_named)) return;
  throw Error(ErrorKind::kDenied, "the console is not served under the name " + quote(request.host),
              proxy_advice(peer));
}

void require_own_page(const HttpRequest& request, const Peer& peer, const Strings& public_origins) {
  require_own_host(request, peer, public_origins);
  const std::string origin = lower(request.header("origin"));
  if (origin.empty()) {
    if (request.method == "GET" && request.header("upgrade").empty()) return;
    throw Error(ErrorKind::kDenied, "this request does not say which page made it",
                "A program sends a bearer token instead of signing in.");
  }
  if (std::ranges::count(public_origins, origin) > 0) return;
  if (came_directly(request, peer) && origin == (peer.tls ? "https://" : "http://") + lower(request.host)) return;
  throw Error(ErrorKind::kDenied, fmt::format("a page from {} may not use the console's sign-in", quote(origin)),
              proxy_advice(peer));
}

std::string origin_of(std::string_view url) {
  std::string text = lower(trim(url));
  if (text.ends_with('/')) text.pop_back();
  const bool tls = text.starts_with("https://");
  const std::string scheme = tls ? "https://" : "http://";
  const std::string rest = text.starts_with(scheme) ? text.substr(scheme.size()) : "";
  if (rest.empty() || rest.starts_with(':') || rest.find('/') != std::string::npos)
    throw Error(ErrorKind::kInvalid, quote(url) + " must look like https://HOST or https://HOST:PORT, without a path");
  const uint16_t usual = tls ? kHttpsPort : kHttpPort;
  const Endpoint endpoint = Endpoint::parse(rest, usual);
  const std::string address = endpoint.text();
  return scheme + (endpoint.port == usual ? address.substr(0, address.rfind(':')) : address);
}

SessionSecrets session_secrets(const HttpRequest& request) {
  constexpr std::string_view kKeyProtocol = "key.";
  SessionSecrets secrets{.key = request.header("hostler-key")};
  // A page cannot give a WebSocket headers.
  for (const std::string& protocol : websocket_protocols(request)) {
    if (protocol.starts_with(kKeyProtocol)) secrets.key = protocol.substr(kKeyProtocol.size());
  }
  const std::string start = cookie_name(request) + "=";
  for (const std::string& cookie : split(request.header("cookie"), ';')) {
    if (trim(cookie).starts_with(start)) secrets.cookie = trim(cookie).substr(start.size());
  }
  return secrets;
}

std::string session_cookie(const HttpRequest& request, const std::string& value) {
  return fmt::format("{}={}; Path=/hostler/v1; Max-Age={}; HttpOnly; SameSite=Strict{}", cookie_name(request), value,
                     value.empty() ? 0 : Sessions::kLongestLife.count(),
                     lower(request.header("origin")).starts_with("https://") ? "; Secure" : "");
}

}  // namespace hostler::api
