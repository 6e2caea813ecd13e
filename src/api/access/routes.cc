#include "api/call.h"
#include "base/json.h"

namespace hostler::api {
namespace {

HttpResponse create_token(Call& call) {
  auto wanted = from_json<Token>(call.request.body);
  call.audit.set_target(wanted.name());
  wanted.set_project(project_for(call.caller, wanted.project()));
  const Token token = call.backend.tokens.create(wanted);
  call.audit.set_project(token.project());
  call.audit.set_target(token.name());
  call.audit.set_detail(lower(Role_Name(token.role())) + " " + token.id());
  return ok(token);
}

HttpResponse revoke_token(Call& call) {
  const Token token = call.backend.tokens.revoke(call.part("token"), call.caller.project());
  call.audit.set_project(token.project());
  call.audit.set_target(token.name());
  call.audit.set_detail(token.id());
  return ok(token);
}

HttpResponse read_audit(Call& call) {
  return ok(call.backend.audit.newest(call.number("limit", 100, 1, 200'000), call.project()));
}

HttpResponse list_routes(Call& /*call*/) {
  RouteList list;
  for (const Route& route : all_routes()) {
    RouteList::Route& entry = *list.add_routes();
    entry.set_method(route.method);
    entry.set_path(route.pattern);
    entry.set_role(route.role);
    entry.set_action(route.action);
  }
  return ok(list);
}

}  // namespace

void add_access_routes(std::vector<Route>& routes) {
  const auto add = [&](const char* method, const std::string& path, Role role, const char* action, Strings parameters,
                       Handler handle) {
    routes.push_back({method, kOwnPrefix + path, role, action, std::move(parameters), handle});
  };
  add("GET", "caller", VIEWER, "caller.get", {}, [](Call& c) { return ok(c.caller); });
  add("GET", "routes", VIEWER, "routes.list", {}, list_routes);
  add("GET", "tokens", ADMIN, "tokens.list", {"project"},
      [](Call& c) { return ok(c.backend.tokens.list(c.project())); });
  add("POST", "tokens", ADMIN, "tokens.create", {}, create_token);
  add("DELETE", "tokens/{token}", ADMIN, "tokens.revoke", {}, revoke_token);
  add("GET", "audit", ADMIN, "audit.list", {"limit", "project"}, read_audit);
}

}  // namespace hostler::api
