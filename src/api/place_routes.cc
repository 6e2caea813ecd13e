#include <fmt/core.h>

#include "api/call.h"
#include "base/json.h"
#include "director/drills.h"
#include "director/topology.h"

namespace hostler::api {
namespace {

HttpResponse get_topology(Call& call) {
  const director::RecordPtr record = call.cluster();
  call.backend.inspector.steward_for(*record, director::features::kTopology);
  return ok(director::topology_of(call.backend.inspector.nodes(*record, ""), record->cluster.resolved()));
}

HttpResponse cause_fault(Call& call) {
  const director::RecordPtr record = call.cluster();
  call.require_may_use(*record);
  const auto drill = from_json<rpc::Drill>(call.request.body);
  call.audit.set_detail(lower(rpc::Drill::Kind_Name(drill.kind())) + " " + quote(drill.target()));
  const resolved::Cluster& cluster = record->cluster.resolved();
  const rpc::DrillOrder order = director::order_for(drill, cluster);
  try {
    return ok(director::run_drill(order, cluster, call.backend.site));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kTransient && error.kind() != ErrorKind::kFailed) throw;
  }
  // The cluster has stopped, or its holder is an older one. A drill needs the steward for nothing else.
  call.backend.inspector.steward_for(*record, director::features::kDrills);
  return ok(director::run_drill(order, cluster, call.backend.site));
}

}  // namespace

void add_place_routes(std::vector<Route>& routes) {
  const std::string one = fmt::format("{}clusters/{{cluster}}", kOwnPrefix);
  routes.push_back({"GET", one + "/topology", VIEWER, "topology.get", {"project", "location"}, get_topology});
  routes.push_back({"POST", one + "/faults", EDITOR, "faults.cause", {"project", "location"}, cause_fault});
}

}  // namespace hostler::api
