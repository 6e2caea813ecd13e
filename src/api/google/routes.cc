#include <fmt/core.h>

#include "api/google/locations.h"
#include "api/google/paging.h"
#include "api/google/views.h"
#include "base/json.h"
#include "formats/gcloud/templates.h"
#include "formats/google/patch.h"
#include "formats/google/request.h"
#include "spec/names.h"

namespace hostler::api {
namespace {

ApiVersion version_of(const Call& call) { return *version_named(call.version()); }

model::Cluster body_of(const Call& call) {
  return read_google_body(call.request.body.empty() ? "{}" : call.request.body, "body").spec;
}

// "-" stands for every location only in a list.
ClusterRef exact_ref(const Call& call) {
  ClusterRef ref = call.ref();
  if (ref.location.empty()) throw Error(ErrorKind::kInvalid, "the location \"-\" is for lists; name a region");
  return ref;
}

// By its own name alone: a client that asked for one cluster must not get another's.
director::RecordPtr named_cluster(const Call& call) {
  const ClusterRef ref = exact_ref(call);
  const auto found = call.backend.store.find(ref);
  if (found.empty()) throw Error(ErrorKind::kNotFound, fmt::format("there is no cluster {}", ref.full_name()));
  return found.front();
}

std::string operation_body(const Call& call, const Operation& operation) {
  const director::RecordPtr record = call.backend.store.cluster(operation.cluster_uid());
  const bool has_response = record && operation.done();
  return write_operation(operation, has_response ? call.backend.bodies.body(record, version_of(call)) : "",
                         version_of(call));
}

HttpResponse started(Call& call, const Operation& operation) {
  return {.body = operation_body(call, call.began(operation))};
}

// For a resource that is a message as it stands.
template <typename Resource>
Listed listed(const Resource& resource, const google::protobuf::Timestamp& create_time = {}) {
  return {resource.name(), create_time, [&](const Filter& filter) { return filter(resource); },
          [&] { return to_json(resource); }};
}

HttpResponse create_cluster(Call& call) {
  const ClusterRef ref = exact_ref(call);
  if (call.text("clusterId").empty()) throw Error(ErrorKind::kInvalid, "the parameter clusterId is required");
  DeployRequest request;
  request.set_intent(DeployRequest::CREATE);
  request.set_project(ref.project);
  request.set_location(ref.location);
  *request.mutable_cluster() = body_of(call);
  request.mutable_cluster()->set_name(printable(call.text("clusterId")));
  gcloud::recognise_template(*request.mutable_cluster());
  return started(call, call.deploy(std::move(request)).operation());
}

HttpResponse get_cluster(Call& call) {
  return {.body = call.backend.bodies.body(named_cluster(call), version_of(call))};
}

HttpResponse list_clusters(Call& call) {
  std::vector<Listed> items;
  for (const director::RecordPtr& record : call.backend.store.find(call.ref())) {
    items.push_back({record->ref().full_name(), record->cluster.create_time(),
                     [record](const Filter& filter) { return filter(google_cluster(*record)); },
                     [record, &call] { return call.backend.bodies.body(record, version_of(call)); }});
  }
  return list_page(call, "clusters", *model::Cluster::descriptor(), std::move(items));
}

HttpResponse patch_cluster(Call& call) {
  const model::Cluster body = body_of(call);
  const Strings paths = split(call.text("updateMask"), ',');
  if (std::ranges::count(paths, "name") > 0 && last_name(body.name()) != call.part("cluster"))
    throw Error(ErrorKind::kInvalid, "a cluster's name cannot change");
  const auto edit = [&](const model::Cluster& stored) {
    return patched(stored, body, call.text("updateMask"), version_of(call));
  };
  return started(call, call.backend.deployer.amend(named_cluster(call)->ref(), edit, call.origin()));
}

HttpResponse delete_cluster(Call& call) {
  const director::Origin origin = call.origin();
  if (const auto first = call.backend.deployer.repeated(exact_ref(call), origin, true)) return started(call, *first);
  return started(call, call.backend.deployer.remove(named_cluster(call)->ref(), {}, origin));
}

std::vector<google_api::Node> nodes_of(const Call& call) {
  const director::RecordPtr record = named_cluster(call);
  NodeList list;
  // A cluster that is being made has no steward to ask yet.
  if (!record->busy || call.backend.inspector.answers(*record)) list = call.backend.inspector.nodes(*record, "");
  std::vector<google_api::Node> nodes = google_nodes(*record, list);
  for (google_api::Node& node : nodes) hide_fields(node, version_of(call));
  return nodes;
}

HttpResponse list_nodes(Call& call) {
  const std::vector<google_api::Node> nodes = nodes_of(call);
  std::vector<Listed> items;
  for (const google_api::Node& node : nodes) items.push_back(listed(node, node.create_time()));
  return list_page(call, "nodes", *google_api::Node::descriptor(), std::move(items));
}

// The resource whose id is the path's part of this name.
template <typename Resource>
HttpResponse get_among(const Call& call, const std::vector<Resource>& resources, const std::string& part) {
  for (const Resource& resource : resources) {
    if (last_name(resource.name()) == call.part(part)) return ok(resource);
  }
  throw Error(ErrorKind::kNotFound, fmt::format("there is no {} {}", part, quote(call.part(part))));
}

HttpResponse list_locations(Call& call) {
  const auto locations = locations_of(call.project(), call.backend.store);
  std::vector<Listed> items;
  for (const google_api::Location& location : locations) items.push_back(listed(location));
  return list_page(call, "locations", *google_api::Location::descriptor(), std::move(items));
}

Operation named_operation(const Call& call) {
  const auto stored = call.backend.store.operation(call.part("operation"));
  if (stored && exact_ref(call).covers(stored->project(), stored->location()))
    return call.backend.operations.current(*stored);
  throw Error(ErrorKind::kNotFound, "there is no operation " + quote(call.part("operation")));
}

HttpResponse list_operations(Call& call) {
  const ClusterRef scope = call.ref();
  std::vector<Operation> operations = call.backend.store.operations_in(scope.project);
  std::vector<Listed> items;
  for (Operation& operation : operations) {
    if (!scope.covers(operation.project(), operation.location())) continue;
    operation = call.backend.operations.current(operation);
    items.push_back({operation.id(), operation.create_time(),
                     [&operation](const Filter& filter) { return filter(google_operation(operation)); },
                     [&operation, &call] { return operation_body(call, operation); }});
  }
  return list_page(call, "operations", *google_api::Operation::descriptor(), std::move(items));
}

// Whoever may not change its cluster may not touch it either.
Operation operation_to_change(const Call& call) {
  Operation operation = named_operation(call);
  if (const director::RecordPtr record = call.backend.store.cluster(operation.cluster_uid()))
    call.require_may_use(*record);
  return operation;
}

HttpResponse cancel_operation(Call& call) {
  call.backend.operations.cancel(call.began(operation_to_change(call)));
  return {.body = "{}"};
}

HttpResponse delete_operation(Call& call) {
  const Operation operation = operation_to_change(call);
  if (!operation.done()) throw Error(ErrorKind::kWrongState, "the operation has not ended", "Cancel it, or wait.");
  call.backend.store.hide(call.began(operation).id());
  return {.body = "{}"};
}

void add_version(std::vector<Route>& routes, ApiVersion version) {
  const auto add = [&](const char* method, const std::string& path, const char* action, Strings parameters,
                       Handler handle) {
    // Google's clients send these unasked. Replies are always whole, and in JSON with named enums.
    parameters.insert(parameters.end(),
                      {"alt", "$alt", "$.xgafv", "prettyPrint", "$prettyPrint", "fields", "$fields", "quotaUser"});
    routes.push_back({method, fmt::format("/{}/projects/{{project}}/locations{}", version_name(version), path),
                      std::string_view(method) == "GET" ? VIEWER : EDITOR, action, std::move(parameters), handle});
  };
  const Strings listing{"pageSize", "pageToken", "filter", "orderBy"};
  const std::string clusters = "/{location}/clusters";
  add("GET", clusters + "/{cluster}", "clusters.get", {}, get_cluster);
  add("GET", clusters, "clusters.list", listing, list_clusters);
  add("POST", clusters, "clusters.create", {"clusterId", "requestId"}, create_cluster);
  add("PATCH", clusters + "/{cluster}", "clusters.update", {"updateMask", "requestId"}, patch_cluster);
  add("DELETE", clusters + "/{cluster}", "clusters.delete", {"requestId"}, delete_cluster);
  if (version != ApiVersion::kV1) {
    add("GET", clusters + "/{cluster}/nodes", "nodes.list", listing, list_nodes);
    add("GET", clusters + "/{cluster}/nodes/{node}", "nodes.get", {},
        [](Call& c) { return get_among(c, nodes_of(c), "node"); });
  }

  const std::string operations = "/{location}/operations";
  add("GET", operations + "/{operation}", "operations.get", {},
      [](Call& c) { return HttpResponse{.body = operation_body(c, named_operation(c))}; });
  add("GET", operations, "operations.list", {"pageSize", "pageToken", "filter", "returnPartialSuccess"},
      list_operations);
  add("POST", operations + "/{operation}:cancel", "operations.cancel", {}, cancel_operation);
  add("DELETE", operations + "/{operation}", "operations.delete", {}, delete_operation);

  add("GET", "", "locations.list", {"pageSize", "pageToken", "filter", "extraLocationTypes"}, list_locations);
  add("GET", "/{location}", "locations.get", {},
      [](Call& c) { return get_among(c, locations_of(c.project(), c.backend.store), "location"); });
}

}  // namespace

void add_google_routes(std::vector<Route>& routes) {
  for (const ApiVersion version : {ApiVersion::kV1, ApiVersion::kBeta, ApiVersion::kAlpha})
    add_version(routes, version);
}

}  // namespace hostler::api
