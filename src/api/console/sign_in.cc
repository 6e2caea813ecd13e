#include "api/console/sign_in.h"

#include <fmt/core.h>

#include "api/console/browser.h"
#include "base/json.h"
#include "proto/console.pb.h"
#include "spec/defaults.h"

namespace hostler::api {
namespace {

constexpr std::chrono::seconds kCodeLife = 5min;

bool takes_codes(const Call& call) { return call.peer.way == Peer::Way::kOwnConsole; }

Session described(const Call& call) {
  Session session;
  session.set_method(takes_codes(call) ? Session::CODE : Session::TOKEN);
  if (call.caller.role() == ROLE_UNSPECIFIED) return session;
  *session.mutable_caller() = call.caller;
  session.set_provider(call.backend.team ? lower(call.backend.team->provider) : kLocalProvider);
  return session;
}

HttpResponse sign_in(Call& call) {
  SignIn asked;
  try {
    asked = from_json<SignIn>(call.request.body);
  } catch (const Error&) {
    // The parser's message would put a secret into the audit log.
    throw Error(ErrorKind::kInvalid, R"(the body must be {"code": "..."} or {"token": "..."})");
  }
  const std::string secret(trim(takes_codes(call) ? asked.code() : asked.token()));
  if (secret.empty()) {
    throw Error(ErrorKind::kUnauthenticated, takes_codes(call)
                                                 ? "this console takes the link that `hostler console` prints"
                                                 : "this server takes a token");
  }
  Sessions& sessions = call.backend.sessions;
  const SessionSecrets secrets = takes_codes(call) ? sessions.open_with_code(secret) : sessions.open_with_token(secret);
  call.caller = sessions.find(secrets).value_or(SignedIn()).caller;
  Session session = described(call);
  session.set_key(secrets.key);
  HttpResponse response = ok(session);
  response.headers["Set-Cookie"] = session_cookie(call.request, secrets.cookie);
  return response;
}

HttpResponse sign_out(Call& call) {
  if (call.caller.role() == ROLE_UNSPECIFIED) call.audit.clear_action();
  call.backend.sessions.end(session_secrets(call.request));
  return {.body = "{}", .headers = {{"Set-Cookie", session_cookie(call.request, "")}}};
}

// A link acts as the director's own user, which no token does.
void require_socket(const Call& call) {
  if (call.peer.way == Peer::Way::kSocket) return;
  throw Error(ErrorKind::kDenied, "only the director's own user, on its socket, opens and closes that user's console");
}

HttpResponse open_console(Call& call) {
  require_socket(call);
  const auto asked = from_json<ConsoleLinkRequest>(call.request.body);
  if (asked.port() < 0 || asked.port() > UINT16_MAX) throw Error(ErrorKind::kInvalid, "a port is from 1 to 65535");
  const std::chrono::seconds life = asked.valid_seconds() == 0 ? kCodeLife : asked.valid_seconds() * 1s;
  if (life < 1s || life > kCodeLife)
    throw Error(ErrorKind::kInvalid, fmt::format("validSeconds must be from 1 to {}", kCodeLife.count()));
  ConsoleLink link;
  const uint16_t port = call.backend.own_listener.open(
      asked.port(), [&] { link.set_code(call.backend.sessions.issue_code({current_caller().variables}, life)); });
  link.set_origin(fmt::format("http://127.0.0.1:{}", port));
  call.audit.set_detail(link.origin());
  return ok(link);
}

HttpResponse close_console(Call& call) {
  require_socket(call);
  call.backend.sessions.end_for_owner();
  call.backend.own_listener.close_if_unused();
  return {.body = "{}"};
}

}  // namespace

const std::vector<Route>& sign_in_routes() {
  static const std::string kPath = std::string(kOwnPrefix) + "session";
  static const std::vector<Route> kRoutes{
      {"GET", kPath, ROLE_UNSPECIFIED, "sessions.get", {}, [](Call& c) { return ok(described(c)); }},
      {"POST", kPath, ROLE_UNSPECIFIED, "sessions.create", {}, sign_in},
      {"DELETE", kPath, ROLE_UNSPECIFIED, "sessions.delete", {}, sign_out}};
  return kRoutes;
}

Strings public_origins(const Call& call) {
  return call.peer.way == Peer::Way::kNetwork ? call.backend.team->public_origins : Strings();
}

std::optional<SignedIn> find_session(const Call& call) {
  require_own_page(call.request, call.peer, public_origins(call));
  std::optional<SignedIn> session = call.backend.sessions.find(session_secrets(call.request));
  // Each kind holds only on the port that takes its sign-in.
  if (session && session->lent.has_value() != takes_codes(call)) return std::nullopt;
  return session;
}

void add_session_routes(std::vector<Route>& routes) {
  const std::string path = std::string(kOwnPrefix) + "console";
  routes.push_back({"POST", path, ADMIN, "console.open", {}, open_console});
  routes.push_back({"DELETE", path, ADMIN, "console.close", {}, close_console});
}

}  // namespace hostler::api
