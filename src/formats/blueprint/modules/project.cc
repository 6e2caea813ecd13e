#include <fmt/core.h>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"

// The modules that change the project: service-account and service-enablement.
namespace hostler::blueprint {
namespace {

Object read_service_account(const Module& module, Draft& draft) {
  draft.cloud_only(module, "service accounts");
  const std::string id = free_id(module.id, draft.cluster.service_accounts());
  module.makes(element("serviceAccounts", id));
  model::NewServiceAccount& account = (*draft.cluster.mutable_service_accounts())[id];
  const std::string stem = name_stem(module, draft);
  const Strings names = retired(module["names"], draft, "name").texts();
  if (names.size() > 1) module["names"].unsupported("a module makes one account; give each a module");
  const std::string prefix = retired(module["prefix"], draft, "deployment_name").text(stem);
  account.set_account_id(prefix + "-" + (names.empty() ? required(module["name"]).text() : names.front()));
  account.set_display_name(fmt::format("{} ({})", module["display_name"].text("Service Account"), stem));
  const Strings descriptions = retired(module["descriptions"], draft, "description").texts();
  account.set_description(module["description"].text(descriptions.empty() ? "" : descriptions.front()));
  for (const std::string& role : required(module["project_roles"]).texts()) account.add_project_roles("roles/" + role);
  unsupported(module, "generate_keys", "hostler makes no keys of service accounts");
  unsupported(module, "grant_billing_role", "hostler grants roles in the project only");
  without_effect(module, "billing_account_id org_id grant_xpn_roles", "hostler grants roles in the project only");
  const std::string email =
      fmt::format("{}@{}.iam.gserviceaccount.com", account.account_id(), project_of(module, draft));
  return {{"service_account_email", email}, {"service_account_iam_email", "serviceAccount:" + email}};
}

Object read_service_enablement(const Module& module, Draft& draft) {
  without_effect(module, "disable_on_destroy", "hostler never disables an API");
  draft.cloud_only(module, "APIs to enable");
  module["project_id"].value();
  for (const Setting& service : required(module["gcp_service_list"]).items()) {
    if (std::ranges::count(draft.cluster.services(), service.text()) > 0) continue;
    draft.cluster.add_services(service.fills(element("services", draft.cluster.services_size())).text());
  }
  return {};
}

}  // namespace

ModuleKind service_account_kind() {
  return {.source = "modules/project/service-account",
          .inputs = words("billing_account_id deployment_name description display_name generate_keys "
                          "grant_billing_role grant_xpn_roles name org_id prefix project_id"),
          .list_inputs = words("descriptions names project_roles"),
          .outputs = words("key service_account_email service_account_iam_email"),
          .read = read_service_account};
}

ModuleKind service_enablement_kind() {
  return {.source = "community/modules/project/service-enablement",
          .inputs = words("project_id disable_on_destroy"),
          .list_inputs = words("gcp_service_list"),
          .read = read_service_enablement};
}

}  // namespace hostler::blueprint
