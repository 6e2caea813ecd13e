#include "api/call.h"
#include "base/json.h"
#include "base/user.h"
#include "director/steward_call.h"
#include "proto/steward.grpc.pb.h"

namespace hostler::api {
namespace {

using Stub = rpc::Steward::Stub;

HttpResponse act_on_nodes(Call& call) {
  auto action = from_json<rpc::NodeAction>(call.request.body);
  action.set_caller(call.caller.id().empty() ? caller_login() : call.caller.name());
  call.audit.set_detail(lower(rpc::NodeAction::Kind_Name(action.kind())) + " " + quote(join(action.nodes(), ",")));
  const director::RecordPtr record = call.cluster();
  call.require_may_use(*record);
  return ok(call.backend.inspector.steward_for(*record, director::features::kNodeActions)
                .ask(&Stub::ActOnNodes, action, 10min));
}

HttpResponse list_faults(Call& call) {
  rpc::FaultsRequest request;
  request.set_node(printable(call.text("node")));
  return ok(call.backend.inspector.steward_for(*call.cluster(), director::features::kFaults)
                .ask(&Stub::ListFaults, request, 30s));
}

}  // namespace

void add_health_routes(std::vector<Route>& routes) {
  const std::string cluster = kOwnClusterPrefix;
  routes.push_back({"POST", cluster + "node-actions", EDITOR, "nodes.act", {"project", "location"}, act_on_nodes});
  routes.push_back({"GET", cluster + "faults", VIEWER, "faults.list", {"node", "project", "location"}, list_faults});
}

}  // namespace hostler::api
