#include "api/router.h"

#include <fmt/core.h>

#include "api/call.h"
#include "api/console/assets.h"
#include "api/console/browser.h"
#include "api/console/sign_in.h"
#include "api/google/views.h"
#include "api/server.h"
#include "base/caller.h"
#include "base/json.h"
#include "net/websocket.h"

namespace hostler::api {
namespace {

// Moves past the part of the text up to the next slash, and returns it.
std::string_view next_part(std::string_view& text) {
  const std::string_view part = text.substr(0, text.find('/', 1));
  text.remove_prefix(part.size());
  return part;
}

// A placeholder may be followed by a fixed ending, as in "{operation}:cancel".
bool matches(std::string_view pattern, std::string_view path, decltype(Call::parts)* parts) {
  while (!pattern.empty() && !path.empty()) {
    const std::string_view wanted = next_part(pattern);
    const std::string_view given = next_part(path);
    if (!wanted.starts_with("/{")) {
      if (wanted != given) return false;
      continue;
    }
    const size_t brace = wanted.find('}');
    const std::string_view ending = wanted.substr(brace + 1);
    if (given.size() <= 1 + ending.size() || !given.ends_with(ending)) return false;
    if (parts != nullptr)
      parts->emplace(wanted.substr(2, brace - 2),
                     printable(url_decode(given.substr(1, given.size() - 1 - ending.size()))));
  }
  return pattern.empty() && path.empty();
}

void accept_token(Call& call) {
  const std::string& secret = call.request.bearer_token;
  std::optional<Token> token = call.backend.tokens.find(secret);
  if (!token) {
    throw Error(ErrorKind::kUnauthenticated,
                secret.empty() ? "this request has no bearer token" : "this token is unknown or revoked",
                "An admin makes one with `hostler token create`.");
  }
  call.caller = std::move(*token);
  call.still_allowed = [&tokens = call.backend.tokens, secret] { return tokens.find(secret).has_value(); };
}

// Says who calls, and returns what a session has been lent. The sign-in's routes may be left without a caller.
std::optional<Caller> authenticate(Call& call, bool is_sign_in) {
  const HttpRequest& request = call.request;
  if (call.peer.way == Peer::Way::kSocket) {
    call.caller = socket_owner();
    call.still_allowed = [] { return true; };
    return std::nullopt;
  }
  const SessionSecrets secrets = session_secrets(request);
  const bool by_session = request.bearer_token.empty() && !secrets.key.empty() && request.path.starts_with(kOwnPrefix);
  if (call.peer.way == Peer::Way::kNetwork && !by_session && !is_sign_in) {
    accept_token(call);
    return std::nullopt;
  }
  std::optional<SignedIn> session = find_session(call);
  if (!session && is_sign_in) return std::nullopt;
  if (!session) {
    throw Error(ErrorKind::kUnauthenticated, "you are not signed in",
                call.peer.way == Peer::Way::kNetwork ? "Sign in with your token." : "Run `hostler console`.");
  }
  call.caller = std::move(session->caller);
  call.still_allowed = [&sessions = call.backend.sessions, secrets] { return sessions.find(secrets).has_value(); };
  return std::move(session->lent);
}

// Whoever has not been let in cannot make the server hold much.
void require_small_body(const HttpRequest& request) {
  constexpr int64_t kLargest = 4096;
  if (request.header("transfer-encoding").empty() &&
      parse_int(request.header("content-length")).value_or(0) <= kLargest)
    return;
  throw Error(ErrorKind::kInvalid, fmt::format("this route takes a Content-Length of at most {}", kLargest));
}

const Route* find_route(const std::vector<Route>& routes, const HttpRequest& request) {
  const auto route = std::ranges::find_if(routes, [&](const Route& candidate) {
    return candidate.method == request.method && matches(candidate.pattern, request.path, nullptr);
  });
  return route == routes.end() ? nullptr : &*route;
}

struct Admission {
  const Route& route;
  std::optional<Caller> lent;
};

// Finds the route, and checks all that needs no body.
Admission admit(Call& call) {
  const HttpRequest& request = call.request;
  const Route* const sign_in = call.peer.way == Peer::Way::kSocket ? nullptr : find_route(sign_in_routes(), request);
  const Route* const route = sign_in != nullptr ? sign_in : find_route(all_routes(), request);
  if (route != nullptr) {
    matches(route->pattern, request.path, &call.parts);
    call.audit.set_action(route->action);
    call.audit.set_project(call.part("project") + call.text("project"));
    call.audit.set_target(call.part("cluster") + call.part("operation"));
  }
  std::optional<Caller> lent = authenticate(call, sign_in != nullptr);
  if (sign_in != nullptr) require_small_body(request);
  if (route == nullptr)
    throw Error(ErrorKind::kNotFound, fmt::format("there is no route {} {}", request.method, quote(request.path)));
  require_role(call.caller, route->role);
  project_for(call.caller, call.part("project"));
  for (const auto& [key, value] : request.query) {
    if (std::ranges::find(route->parameters, key) == route->parameters.end())
      throw Error(ErrorKind::kInvalid, "this route takes no parameter " + quote(key));
  }
  for (const char* key : {"alt", "$alt"}) {
    if (!call.text(key).empty() && !call.text(key).starts_with("json"))
      throw Error(ErrorKind::kInvalid, fmt::format("{} must be json", key));
  }
  return {*route, std::move(lent)};
}

// A team's director acts with its own credentials, whoever asks.
Caller caller_of(const HttpRequest& request, const std::optional<Caller>& lent, const Backend& backend) {
  if (!lent && request.caller.empty()) return current_caller();
  Caller caller = lent ? *lent : Caller::parse(request.caller);
  if (backend.team) caller.variables = current_caller().variables;
  return caller;
}

void audit(Call& call, int status) {
  call.audit.set_token_id(call.caller.id());
  call.audit.set_caller(call.caller.name());
  call.audit.set_address(call.peer.address);
  call.audit.set_status(status);
  if (call.audit.project().empty()) call.audit.set_project(call.caller.project());
  if (call.audit.project().empty() && !call.part("cluster").empty()) {
    const auto named = call.backend.store.find({.name = call.part("cluster")});
    if (named.size() == 1) call.audit.set_project(named.front()->cluster.project());
  }
  call.backend.audit.record(call.audit);
}

HttpResponse answer_with_asset(const Call& call) {
  require_small_body(call.request);
  require_own_host(call.request, call.peer, public_origins(call));
  HttpResponse response = serve_asset(call.request);
  response.closes = true;
  return response;
}

// Nothing only where `with_body` is false and the request may go on.
std::optional<HttpResponse> answer(const HttpRequest& request, Backend& backend, const Peer& peer, bool with_body) {
  Call call{.request = request, .backend = backend, .peer = peer};
  // Opening a WebSocket counts as a change.
  const auto changes = [&] {
    return (request.method != "GET" || !websocket_protocols(request).empty()) && !call.audit.action().empty();
  };
  try {
    if (asks_for_asset(request)) return answer_with_asset(call);
    const auto [route, lent] = admit(call);
    if (!with_body) return std::nullopt;
    const CallerScope scope(caller_of(request, lent, backend));
    HttpResponse response = route.handle(call);
    response.closes = call.caller.role() == ROLE_UNSPECIFIED;
    if (changes()) audit(call, response.status);
    return response;
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    HttpResponse response = error_response(error, request.path.starts_with(kOwnPrefix));
    response.closes = call.caller.role() == ROLE_UNSPECIFIED;
    call.audit.set_detail(error.what());
    if (changes() || error.kind() == ErrorKind::kDenied || error.kind() == ErrorKind::kUnauthenticated)
      audit(call, response.status);
    return response;
  }
}

}  // namespace

const std::vector<Route>& all_routes() {
  static const std::vector<Route> table = [] {
    std::vector<Route> routes;
    add_cluster_routes(routes);
    add_health_routes(routes);
    add_recovery_routes(routes);
    add_place_routes(routes);
    add_access_routes(routes);
    add_session_routes(routes);
    add_terminal_routes(routes);
    add_draft_routes(routes);
    add_figure_routes(routes);
    add_webhook_routes(routes);
    add_google_routes(routes);
    return routes;
  }();
  return table;
}

HttpResponse error_response(const Error& error, bool own_route) {
  ErrorReply reply;
  Status& status = *reply.mutable_error() = director::to_status(error);
  status.set_code(code_of(error.kind()).http);
  if (!own_route) {
    status.set_message(message_with_hint(status));
    status.clear_hint();
  }
  return {.status = status.code(), .body = to_json(reply)};
}

HttpService route_connection(Backend& backend, const Peer& peer) {
  return {.handle = [&backend, peer](const HttpRequest& request) { return *answer(request, backend, peer, true); },
          .screen = [&backend, peer](const HttpRequest& request) { return answer(request, backend, peer, false); },
          .name = backend.team ? kTeamServerName : kOnDemandServerName,
          .relays = peer.way != Peer::Way::kSocket};
}

}  // namespace hostler::api
