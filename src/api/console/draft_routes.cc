#include "api/call.h"
#include "api/console/drafts.h"
#include "base/json.h"

namespace hostler::api {
namespace {

HttpResponse check_draft(Call& call) {
  // It changes nothing.
  call.audit.clear_action();
  return ok(draft_of(from_json<DraftRequest>(call.request.body)));
}

HttpResponse stored_draft(Call& call) {
  const director::RecordPtr record = call.cluster();
  Draft draft;
  *draft.mutable_cluster() = record->cluster.spec();
  draft.set_skip_scripts(record->cluster.skip_scripts());
  return ok(draft);
}

}  // namespace

void add_draft_routes(std::vector<Route>& routes) {
  const std::string own = kOwnPrefix;
  routes.push_back({"GET", own + "templates", VIEWER, "templates.list", {}, [](Call&) { return ok(template_list()); }});
  routes.push_back({"GET", own + "templates/{template}", VIEWER, "templates.get", {"project", "location"}, [](Call& c) {
                      return ok(draft_of_template(c.part("template"), c.ref()));
                    }});
  routes.push_back(
      {"GET", own + "machine-types", VIEWER, "machineTypes.list", {}, [](Call&) { return ok(machine_type_list()); }});
  routes.push_back({"POST", own + "drafts", EDITOR, "drafts.check", {}, check_draft});
  routes.push_back(
      {"GET", own + "clusters/{cluster}/draft", VIEWER, "drafts.get", {"project", "location"}, stored_draft});
}

}  // namespace hostler::api
