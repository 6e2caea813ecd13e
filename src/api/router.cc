#include "api/router.h"

#include <fmt/core.h>

#include "api/call.h"
#include "api/google/views.h"
#include "api/server.h"
#include "base/caller.h"
#include "base/json.h"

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

Token authenticate(const HttpRequest& request, const Tokens& tokens) {
  if (auto token = tokens.find(request.bearer_token)) return std::move(*token);
  throw Error(ErrorKind::kUnauthenticated,
              request.bearer_token.empty() ? "this request has no bearer token" : "this token is unknown or revoked",
              "An admin makes one with `hostler token create`.");
}

// Finds the route, and checks all that needs no body.
const Route& admit(Call& call, const std::string& address) {
  const HttpRequest& request = call.request;
  const std::vector<Route>& routes = all_routes();
  const auto route = std::ranges::find_if(routes, [&](const Route& candidate) {
    return candidate.method == request.method && matches(candidate.pattern, request.path, nullptr);
  });
  if (route != routes.end()) {
    matches(route->pattern, request.path, &call.parts);
    call.audit.set_action(route->action);
    call.audit.set_project(call.part("project") + call.text("project"));
    call.audit.set_target(call.part("cluster") + call.part("operation"));
  }
  call.caller = address.empty() ? socket_owner() : authenticate(request, call.backend.tokens);
  if (route == routes.end())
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
  return *route;
}

// A team's director acts with its own credentials, whoever asks.
Caller caller_of(const HttpRequest& request, const Backend& backend) {
  if (request.caller.empty()) return current_caller();
  Caller caller = Caller::parse(request.caller);
  if (backend.team) caller.variables = current_caller().variables;
  return caller;
}

void audit(Call& call, const std::string& address, int status) {
  call.audit.set_token_id(call.caller.id());
  call.audit.set_caller(call.caller.name());
  call.audit.set_address(address);
  call.audit.set_status(status);
  if (call.audit.project().empty()) call.audit.set_project(call.caller.project());
  if (call.audit.project().empty() && !call.part("cluster").empty()) {
    const auto named = call.backend.store.find({.name = call.part("cluster")});
    if (named.size() == 1) call.audit.set_project(named.front()->cluster.project());
  }
  call.backend.audit.record(call.audit);
}

// Nothing only where `with_body` is false and the request may go on.
std::optional<HttpResponse> answer(const HttpRequest& request, Backend& backend, const std::string& address,
                                   bool with_body) {
  Call call{request, backend};
  const auto changes = [&] { return request.method != "GET" && !call.audit.action().empty(); };
  try {
    const Route& route = admit(call, address);
    if (!with_body) return std::nullopt;
    const CallerScope scope(caller_of(request, call.backend));
    HttpResponse response = route.handle(call);
    if (changes()) audit(call, address, response.status);
    return response;
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    HttpResponse response = error_response(error, request.path.starts_with(kOwnPrefix));
    call.audit.set_detail(error.what());
    if (changes() || error.kind() == ErrorKind::kDenied || error.kind() == ErrorKind::kUnauthenticated)
      audit(call, address, response.status);
    return response;
  }
}

}  // namespace

const std::vector<Route>& all_routes() {
  static const std::vector<Route> table = [] {
    std::vector<Route> routes;
    add_cluster_routes(routes);
    add_access_routes(routes);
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

HttpService route_connection(Backend& backend, const std::string& address) {
  return {
      .handle = [&backend, address](const HttpRequest& request) { return *answer(request, backend, address, true); },
      .screen = [&backend, address](const HttpRequest& request) { return answer(request, backend, address, false); },
      .name = backend.team ? kTeamServerName : kOnDemandServerName,
      .relays = !address.empty()};
}

}  // namespace hostler::api
