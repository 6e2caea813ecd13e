#include "api/call.h"
#include "api/cloud_routes.h"
#include "api/google/filter.h"
#include "api/google/views.h"
#include "api/identity.h"
#include "base/json.h"
#include "director/stopping.h"
#include "net/ssh.h"
#include "spec/cloud_names.h"
#include "spec/logins.h"

namespace hostler::api {
namespace {

HttpResponse list_clusters(Call& call) {
  const Filter wanted = parse_filter(call.text("filter"), *model::Cluster::descriptor());
  ClusterList list;
  for (const director::RecordPtr& record : call.backend.store.find(call.ref())) {
    if (!wanted || wanted(google_cluster(*record))) *list.add_clusters() = call.backend.inspector.summary(*record);
  }
  consult_marks(call, list);
  return ok(list);
}

HttpResponse get_cluster(Call& call) {
  if (const std::optional<Cluster> marked = cluster_from_marks(call)) return ok(*marked);
  return ok(call.backend.inspector.describe(*call.cluster(), !call.flag("storedOnly")));
}

HttpResponse delete_cluster(Call& call) {
  const DestroyRequest request{call.flag("keepStorage"), call.flag("forgetUnreachable")};
  const std::optional<Cluster> marked = cluster_from_marks(call);
  if (!marked) return ok(call.began(call.backend.deployer.remove(call.ref(), request, call.origin())));
  // Marks do not tell whether its spec was one that only an admin may touch.
  require_role(call.caller, ADMIN);
  return ok(call.began(call.backend.deployer.remove_marked(*marked, request, call.origin())));
}

director::RecordPtr cluster_to_use(Call& call) {
  director::RecordPtr record = call.cluster();
  call.require_may_use(*record);
  return record;
}

HttpResponse stop_cluster(Call& call) {
  Backend& backend = call.backend;
  return ok(
      call.began(director::stop_cluster(backend.store, backend.operations, backend.inspector, *cluster_to_use(call))));
}

HttpResponse start_cluster(Call& call) {
  return ok(call.began(director::start_cluster(call.backend.store, call.backend.operations, *cluster_to_use(call))));
}

HttpResponse get_operation(Call& call) {
  const Operation operation = call.backend.operations.get(call.part("operation"), call.number("wait", -1, 0, INT_MAX));
  project_for(call.caller, operation.project());
  return ok(operation);
}

HttpResponse list_events(Call& call) {
  rpc::EventsRequest request;
  request.set_limit(call.number("limit", 100, 1, 50'000));
  if (!call.text("after").empty()) *request.mutable_after() = call.time("after");
  return ok(call.backend.inspector.events(*call.cluster(), request));
}

HttpResponse report_usage(Call& call) {
  rpc::UsageRequest request;
  if (!call.text("since").empty()) *request.mutable_since() = call.time("since");
  if (!call.text("until").empty()) *request.mutable_until() = call.time("until");
  if (request.has_until() && request.since().seconds() > request.until().seconds()) {
    throw Error(ErrorKind::kInvalid, "since is later than until");
  }
  return ok(call.backend.inspector.usage(*call.cluster(), request));
}

HttpResponse read_logs(Call& call) {
  rpc::LogsRequest request;
  request.set_node(printable(call.text("node")));
  request.set_unit(printable(call.text("unit")));
  request.set_lines(call.number("lines", 20, 1, 10'000));
  return ok(call.backend.inspector.logs(*call.cluster(), request));
}

HttpResponse check_machine(Call& call) {
  if (!is_full_admin(call.caller))
    throw Error(ErrorKind::kDenied, "checking the machine needs an admin of all projects");
  if (lower(call.text("provider")) == kGceProvider) return ok(check_cloud_project(call));
  return ok(call.backend.inspector.check_machine());
}

HttpResponse open_shell(Call& call) {
  call.audit.set_detail(call.text("node"));
  return {.status = kSwitchingProtocols,
          .handed_over = call.backend.inspector.connect_ssh(*cluster_to_use(call), call.text("node")),
          .still_allowed = call.still_allowed};
}

HttpResponse certify_key(Call& call) {
  const director::RecordPtr record = cluster_to_use(call);
  const std::string key(trim(from_json<SshCertificateRequest>(call.request.body).public_key()));
  Checker check;
  check_public_key("publicKey", key, check);
  for (const Fault& fault : check.take_faults()) throw Error(ErrorKind::kInvalid, fault.path + " " + fault.message);
  trusted_director_key(call.backend.home, record->cluster.resolved());
  call.backend.inspector.require_certificates(*record);
  SshCertificate reply;
  reply.set_certificate(
      certify_ssh_key(call.backend.home.ssh_key(), key, ssh_principal(record->uid()), call.caller.name()));
  // The shell that follows is recorded.
  call.audit.clear_action();
  return ok(reply);
}

}  // namespace

void add_cluster_routes(std::vector<Route>& routes) {
  const auto add = [&](const char* method, const std::string& path, Role role, const char* action, Strings parameters,
                       Handler handle) {
    if (path.starts_with("clusters")) parameters.insert(parameters.end(), {"project", "location"});
    routes.push_back({method, kOwnPrefix + path, role, action, std::move(parameters), handle});
  };
  add("GET", "health", VIEWER, "health.get", {}, [](Call&) { return HttpResponse{.body = "{}"}; });
  add("GET", "doctor", ADMIN, "machine.check", {"provider", "project"}, check_machine);
  add("POST", "deployments", EDITOR, "clusters.deploy", {"requestId"},
      [](Call& c) { return ok(c.deploy(from_json<DeployRequest>(c.request.body))); });
  add("GET", "operations/{operation}", VIEWER, "operations.get", {"wait"}, get_operation);
  add("GET", "clusters", VIEWER, "clusters.list", {"filter", "provider"}, list_clusters);

  const std::string one = "clusters/{cluster}";
  add("GET", one, VIEWER, "clusters.get", {"storedOnly", "provider"}, get_cluster);
  add("DELETE", one, EDITOR, "clusters.delete", {"keepStorage", "forgetUnreachable", "provider", "requestId"},
      delete_cluster);
  add("POST", one + "/stop", EDITOR, "clusters.stop", {}, stop_cluster);
  add("POST", one + "/start", EDITOR, "clusters.start", {}, start_cluster);
  add("GET", one + "/nodes", VIEWER, "nodes.list", {"wait"},
      [](Call& c) { return ok(c.backend.inspector.nodes(*c.cluster(), printable(c.text("wait")))); });
  add("GET", one + "/events", VIEWER, "events.list", {"after", "limit"}, list_events);
  add("GET", one + "/logs", VIEWER, "logs.get", {"node", "unit", "lines"}, read_logs);
  add("GET", one + "/usage", VIEWER, "usage.get", {"since", "until"}, report_usage);
  add("GET", one + "/why", VIEWER, "clusters.explain", {"subject"},
      [](Call& c) { return ok(c.backend.inspector.why(*c.cluster(), printable(c.text("subject")))); });
  add("GET", one + "/doctor", VIEWER, "clusters.check", {},
      [](Call& c) { return ok(c.backend.inspector.doctor(*c.cluster())); });
  add("GET", one + "/ssh", EDITOR, "shells.prepare", {"node"},
      [](Call& c) { return ok(c.backend.inspector.ssh_access(*cluster_to_use(c), c.text("node"))); });
  add("POST", one + "/ssh", EDITOR, "shells.open", {"node"}, open_shell);
  add("POST", one + "/ssh-certificate", EDITOR, "shells.certify", {}, certify_key);
}

}  // namespace hostler::api
