#pragma once

#include "api/backend.h"
#include "api/peer.h"
#include "net/http.h"

// What the tables of routes share.
namespace hostler::api {

inline constexpr const char* kOwnPrefix = "/hostler/v1/";
inline constexpr const char* kOwnClusterPrefix = "/hostler/v1/clusters/{cluster}/";

// A request that has found its route, from a caller who has the route's role.
struct Call {
  const HttpRequest& request;
  Backend& backend;
  Token caller;
  // What the pattern's placeholders matched.
  std::map<std::string, std::string, std::less<>> parts;
  // A handler adds what only it knows. Without an action, a request that succeeds is not recorded.
  AuditEntry audit;
  Peer peer;
  // For what outlasts the request: whether its token or session still holds.
  std::function<bool()> still_allowed;

  // Empty if the route has none of that name.
  std::string part(std::string_view name) const;

  // Of Google's API; empty on hostler's own routes.
  std::string version() const;

  // Of the query.
  std::string text(const std::string& key) const;
  int number(const std::string& key, int absent, int least, int most) const;
  google::protobuf::Timestamp time(const std::string& key) const;
  bool flag(const std::string& key) const;

  // From the path or the query, within what the caller may see. Empty for any.
  std::string project() const;
  ClusterRef ref() const;
  director::RecordPtr cluster();
  void require_may_use(const director::Record& record) const;

  // For a change to a cluster.
  director::Origin origin() const;
  // With what the server decides filled in.
  DeployReply deploy(DeployRequest asked);
  // Notes it for the audit log.
  Operation began(Operation operation);
};

using Handler = HttpResponse (*)(Call&);

struct Route {
  std::string method;
  // A part in braces stands for any text.
  std::string pattern;
  // The least that may call it. Unspecified for a route of the sign-in.
  Role role;
  std::string action;
  Strings parameters;
  Handler handle;
};

HttpResponse ok(const google::protobuf::Message& message);

const std::vector<Route>& all_routes();
void add_cluster_routes(std::vector<Route>& routes);
void add_health_routes(std::vector<Route>& routes);
void add_recovery_routes(std::vector<Route>& routes);
void add_place_routes(std::vector<Route>& routes);
void add_access_routes(std::vector<Route>& routes);
void add_session_routes(std::vector<Route>& routes);
void add_terminal_routes(std::vector<Route>& routes);
void add_draft_routes(std::vector<Route>& routes);
void add_figure_routes(std::vector<Route>& routes);
void add_webhook_routes(std::vector<Route>& routes);
void add_google_routes(std::vector<Route>& routes);

}  // namespace hostler::api
