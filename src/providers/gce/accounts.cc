#include "providers/gce/accounts.h"

#include <fmt/core.h>

#include "base/parallel.h"
#include "net/http.h"
#include "providers/gce/storage.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"

namespace hostler::gce {
namespace {

// Asking for less would lose the conditions of other people's bindings.
constexpr int kPolicyVersion = 3;

// In the cluster's bucket, an empty object names each existing thing on which the cluster's accounts have a role.
constexpr std::string_view kGranted = "granted/";

// Each API has its own way to read and write a policy.
struct Guarded {
  Api api;
  std::string path;

  std::string record() const { return fmt::format("{}{}/{}", kGranted, service_name(api), path); }

  Call reading() const {
    const std::string version = std::to_string(kPolicyVersion);
    if (api == Api::kResourceManager)
      return {.api = api,
              .path = path + ":getIamPolicy",
              .body = {{"options", {{"requestedPolicyVersion", kPolicyVersion}}}}};
    if (api == Api::kIam)
      return {.api = api, .path = path + ":getIamPolicy", .query = {{"options.requestedPolicyVersion", version}}};
    return {.api = api,
            .method = "GET",
            .path = path + (api == Api::kStorage ? "/iam" : "/getIamPolicy"),
            .query = {{"optionsRequestedPolicyVersion", version}}};
  }

  Call writing(const Json& policy) const {
    if (api == Api::kStorage) return {.api = api, .method = "PUT", .path = path + "/iam", .body = policy};
    return {
        .api = api, .path = path + (api == Api::kCompute ? "/" : ":") + "setIamPolicy", .body = {{"policy", policy}}};
  }
};

void edit_policy(Project& project, const Guarded& resource, const std::function<bool(Json&)>& edit,
                 const Report& report) {
  const auto began = Clock::now();
  wait_for("the roles on " + resource.path, 5min, report, [&] {
    try {
      Json policy = project.client().send(resource.reading());
      if (edit(policy)) project.client().send(resource.writing(policy));
      return true;
    } catch (const Error& error) {
      // Another writer came first, or a new account is not known everywhere yet.
      const bool raced = error.kind() == ErrorKind::kConflict || error.kind() == ErrorKind::kAlreadyExists;
      const bool unknown = error.kind() == ErrorKind::kInvalid &&
                           std::string_view(error.what()).find("does not exist") != std::string_view::npos;
      if ((raced || unknown) && Clock::now() < began + 2min) return false;
      throw Error(error.kind(), fmt::format("cannot change the roles on {}: {}", resource.path, error.what()),
                  error.hint());
    }
  });
}

void grant(Project& project, const Guarded& resource, const std::string& role, const Strings& members,
           const Report& report) {
  const auto add_all = [&](Json& policy) {
    return std::ranges::count_if(members, [&](const auto& member) { return add_binding(policy, role, member); }) > 0;
  };
  if (!members.empty()) edit_policy(project, resource, add_all, report);
}

void revoke(Project& project, const Guarded& resource, const Strings& members, const Report& report) {
  try {
    edit_policy(project, resource, [&](Json& policy) { return remove_members(policy, members); }, report);
  } catch (const Error& error) {
    // The binding of a deleted account grants nothing, so this must not hold up a delete.
    if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kDenied) throw;
  }
}

std::string own_bucket(const Project& project) { return cluster_bucket(project.mark().cluster, project.mark().uid); }

// The record comes first, so that a delete with nothing but the marks can take the role away.
void grant_on_existing(Project& project, const Guarded& resource, const std::string& role, const Strings& members,
                       const Report& report) {
  if (members.empty()) return;
  make_cluster_bucket(project, report);
  if (!project.client().find(Api::kStorage,
                             fmt::format("b/{}/o/{}", own_bucket(project), url_encode(resource.record()))))
    project.client().upload(own_bucket(project), resource.record(), "");
  grant(project, resource, role, members, report);
}

std::vector<Guarded> recorded(Project& project) {
  std::vector<Guarded> all;
  if (!project.client().find(Api::kStorage, "b/" + own_bucket(project))) return all;
  for (const Json& object :
       project.client().list(Api::kStorage, "b/" + own_bucket(project) + "/o", {{"prefix", std::string(kGranted)}})) {
    for (const Api api : {Api::kStorage, Api::kIam, Api::kCompute}) {
      const std::string start = Guarded{api}.record();
      if (object["name"].text().starts_with(start)) all.push_back({api, object["name"].text().substr(start.size())});
    }
  }
  return all;
}

std::string email_of(Project& project, const resolved::MachineGroup& group) {
  const std::string& email = group.cloud().service_account().email();
  return email == "default" ? project.number_of(project.id()) + "-compute@developer.gserviceaccount.com" : email;
}

std::string member_of(const std::string& email) { return "serviceAccount:" + email; }

Ids own_emails(const Project& project) {
  Ids emails;
  for (const auto& [id, account] : project.cloud().service_accounts())
    emails.insert(service_account_email(project.id(), account.account_id()));
  return emails;
}

// What the controller must be allowed to hand to the machines that it makes.
std::map<std::string, Guarded> handed_on(Project& project) {
  std::map<std::string, Guarded> all;
  for (const resolved::MachineGroup* group : machine_groups(project.cluster())) {
    if (group == &project.cluster().controller() || !group->has_cloud()) continue;
    const std::string email = email_of(project, *group);
    const bool is_own = own_emails(project).contains(email);
    all.insert({email, {Api::kIam, account_path(is_own ? project.id() : "-", email)}});
    for (const model::NetworkInterface& interface : group->cloud().options().network_interfaces()) {
      if (path_part(interface.subnetwork(), "projects") != project.id())
        all.insert({interface.subnetwork(), {Api::kCompute, interface.subnetwork()}});
    }
  }
  return all;
}

}  // namespace

std::string account_path(const std::string& project, const std::string& email) {
  return fmt::format("projects/{}/serviceAccounts/{}", project, email);
}

bool add_binding(Json& policy, const std::string& role, const std::string& member) {
  Json::Items bindings = policy["bindings"].items();
  auto binding = std::ranges::find_if(
      bindings, [&](const Json& one) { return one["role"].text() == role && !one.has("condition"); });
  if (binding == bindings.end()) binding = bindings.insert(binding, Json{{"role", role}});
  if (std::ranges::count((*binding)["members"].items(), member, &Json::text) > 0) return false;
  binding->at("members").add(member);
  policy.at("bindings") = std::move(bindings);
  return true;
}

bool remove_members(Json& policy, const Strings& members) {
  Json::Items bindings;
  bool changed = false;
  for (Json binding : policy["bindings"].items()) {
    Json::Items left = binding["members"].items();
    changed |= std::erase_if(left, [&](const Json& one) { return std::ranges::count(members, one.text()) > 0; }) > 0;
    if (left.empty()) continue;
    binding.at("members") = std::move(left);
    bindings.push_back(std::move(binding));
  }
  policy.at("bindings") = std::move(bindings);
  return changed;
}

void make_accounts(Project& project, const Report& report) {
  Tasks tasks;
  for (const auto& entry : project.cloud().service_accounts()) {
    tasks.emplace_back([&, &account = entry.second] {
      const Json details{{"displayName", if_set(account.display_name())},
                         {"description", project.mark().description(account.description())}};
      project.ensure(account_path(project.id(), service_account_email(project.id(), account.account_id())),
                     Call{.api = Api::kIam,
                          .path = fmt::format("projects/{}/serviceAccounts", project.id()),
                          .body = {{"accountId", account.account_id()}, {"serviceAccount", details}}},
                     report);
    });
  }
  together(tasks);
}

void grant_roles(Project& project, const Report& report) {
  const auto add_all = [&](Json& policy) {
    bool changed = false;
    for (const auto& [id, account] : project.cloud().service_accounts()) {
      for (const std::string& role : account.project_roles())
        changed |= add_binding(policy, role, member_of(service_account_email(project.id(), account.account_id())));
    }
    return changed;
  };
  Tasks tasks;
  if (!project.cloud().service_accounts().empty())
    tasks.emplace_back(
        [&] { edit_policy(project, {Api::kResourceManager, "projects/" + project.id()}, add_all, report); });

  // Between two things that were there before, roles are their owner's business.
  const Ids own = own_emails(project);
  const std::string controller = email_of(project, project.cluster().controller());
  for (const auto& entry : handed_on(project)) {
    if (!own.contains(controller) && !own.contains(entry.first)) continue;
    tasks.emplace_back([&, resource = entry.second, give = own.contains(entry.first) ? grant : grant_on_existing] {
      give(project, resource, resource.api == Api::kIam ? "roles/iam.serviceAccountUser" : "roles/compute.networkUser",
           {member_of(controller)}, report);
    });
  }
  together(tasks);
}

void grant_on_bucket(Project& project, const std::string& bucket, const std::string& role, bool existing,
                     const Report& report) {
  const Ids own = own_emails(project);
  Ids members;
  for (const resolved::MachineGroup* group : machine_groups(project.cluster())) {
    const std::string email = email_of(project, *group);
    if (!existing || own.contains(email)) members.insert(member_of(email));
  }
  (existing ? grant_on_existing : grant)(project, {Api::kStorage, "b/" + bucket}, role,
                                         {members.begin(), members.end()}, report);
}

void grant_to(Project& project, const std::string& bucket, const std::string& role, const Strings& members,
              const Report& report) {
  grant(project, {Api::kStorage, "b/" + bucket}, role, members, report);
}

void revoke_roles(Project& project, const Strings& emails, const Report& report) {
  Strings members;
  for (const std::string& email : emails) members.push_back(member_of(email));
  std::vector<Guarded> resources = recorded(project);
  resources.push_back({Api::kResourceManager, "projects/" + project.id()});
  Tasks tasks;
  for (const Guarded& resource : resources) tasks.emplace_back([&] { revoke(project, resource, members, report); });
  together(tasks);
}

Tasks revocations_due(Project& project, const Report& report) {
  Ids used;
  for (const auto& [key, resource] : handed_on(project)) used.insert(resource.path);
  for (const resolved::Storage& storage : project.cluster().storage()) {
    if (storage.kind() == resolved::Storage::BUCKET) used.insert("b/" + bucket_name(project.cluster(), storage));
  }
  Strings members;
  for (const std::string& email : own_emails(project)) members.push_back(member_of(email));
  Tasks tasks;
  for (const Guarded& resource : recorded(project)) {
    if (used.contains(resource.path)) continue;
    tasks.emplace_back([&project, resource, members, report] {
      revoke(project, resource, members, report);
      project.client().remove(Api::kStorage,
                              fmt::format("b/{}/o/{}", own_bucket(project), url_encode(resource.record())));
    });
  }
  return tasks;
}

}  // namespace hostler::gce
