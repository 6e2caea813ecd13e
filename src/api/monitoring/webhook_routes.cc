#include "api/call.h"
#include "base/json.h"
#include "director/lookup.h"
#include "proto/webhooks.pb.h"

namespace hostler::api {
namespace {

// A webhook makes the director call any address that its machine can reach.
Webhooks& webhooks_for(const Call& call) {
  if (!is_full_admin(call.caller)) throw Error(ErrorKind::kDenied, "webhooks need an admin of all projects");
  return call.backend.webhooks;
}

HttpResponse audited(Call& call, const Webhook& webhook) {
  call.audit.set_project(webhook.project());
  call.audit.set_target(webhook.name());
  call.audit.set_detail(webhook.url());
  return ok(webhook);
}

HttpResponse add_webhook(Call& call) {
  Webhooks& webhooks = webhooks_for(call);
  auto wanted = from_json<Webhook>(call.request.body);
  if (!wanted.cluster().empty()) {
    const ClusterRef ref =
        director::require_cluster(call.backend.store, {wanted.project(), "", wanted.cluster()})->ref();
    wanted.set_project(ref.project);
    wanted.set_cluster(ref.name);
  }
  return audited(call, webhooks.add(wanted));
}

}  // namespace

void add_webhook_routes(std::vector<Route>& routes) {
  const auto add = [&](const char* method, const std::string& path, const char* action, Handler handle) {
    routes.push_back({method, kOwnPrefix + path, ADMIN, action, {}, handle});
  };
  add("GET", "webhooks", "webhooks.list", [](Call& c) { return ok(webhooks_for(c).list()); });
  add("POST", "webhooks", "webhooks.add", add_webhook);
  add("DELETE", "webhooks/{webhook}", "webhooks.remove",
      [](Call& c) { return audited(c, webhooks_for(c).remove(c.part("webhook"))); });
  add("POST", "webhooks/{webhook}/test", "webhooks.test",
      [](Call& c) { return audited(c, webhooks_for(c).test(c.part("webhook"))); });
}

}  // namespace hostler::api
