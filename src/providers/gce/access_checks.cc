#include <fmt/core.h>

#include "base/parallel.h"
#include "providers/gce/checks.h"
#include "providers/gce/demand.h"
#include "providers/gce/inventory.h"
#include "spec/checker.h"
#include "spec/machines.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

struct Need {
  Api api;
  const char* role;
  Strings permissions;
};

std::vector<Need> needs_of(const resolved::Cluster& cluster) {
  const resolved::Cloud& cloud = cluster.cloud();
  std::vector<Need> needs{
      {Api::kCompute,
       "roles/compute.admin",
       {"compute.instances.create", "compute.instances.delete", "compute.instances.getGuestAttributes",
        "compute.disks.create", "compute.addresses.createInternal", "compute.networks.list"}},
      {Api::kStorage,
       "roles/storage.admin",
       {"storage.buckets.create", "storage.buckets.delete", "storage.buckets.setIamPolicy"}}};
  if (!cloud.service_accounts().empty() || !cluster.has_controller()) {
    needs.push_back({Api::kIam,
                     "roles/iam.serviceAccountAdmin",
                     {"iam.serviceAccounts.create", "iam.serviceAccounts.delete", "iam.serviceAccounts.setIamPolicy"}});
    needs.push_back({Api::kIam, "roles/iam.serviceAccountUser", {"iam.serviceAccounts.actAs"}});
    needs.push_back(
        {Api::kResourceManager, "roles/resourcemanager.projectIamAdmin", {"resourcemanager.projects.setIamPolicy"}});
  }
  if (!cloud.services().empty())
    needs.push_back({Api::kServiceUsage, "roles/serviceusage.serviceUsageAdmin", {"serviceusage.services.enable"}});
  if (!cloud.images().empty()) needs.push_back({Api::kCompute, "roles/compute.admin", {"compute.images.create"}});
  for (const auto& [id, network] : cloud.networks()) {
    if (network.config().has_new_network())
      needs.push_back({Api::kCompute, "roles/compute.admin", {"compute.networks.create", "compute.firewalls.create"}});
    if (!network.private_service_access().empty())
      needs.push_back({Api::kServiceNetworking,
                       "roles/servicenetworking.networksAdmin",
                       {"servicenetworking.services.addPeering"}});
  }
  for (const resolved::Storage& storage : cluster.storage()) {
    const bool made = !storage.existing();
    if (storage.kind() == resolved::Storage::FILESTORE)
      needs.push_back({Api::kFile, "roles/file.editor", made ? Strings{"file.instances.create"} : Strings()});
    if (storage.kind() == resolved::Storage::LUSTRE)
      needs.push_back({Api::kLustre, "roles/lustre.admin", made ? Strings{"lustre.instances.create"} : Strings()});
  }
  return needs;
}

// One who may not ask can still be allowed to deploy.
Strings unless_hidden(const std::string& what, const std::function<Strings()>& look) {
  try {
    return look();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
    return {fmt::format("{} could not be checked: {}", what, error.what())};
  }
}

Strings check_api(Project& project, const std::string& service) {
  const Json reply =
      project.client().get(Api::kServiceUsage, fmt::format("projects/{}/services/{}", project.id(), service));
  if (reply["state"].text() == "ENABLED") return {};
  throw Error(ErrorKind::kWrongState, fmt::format("{} is not enabled", service),
              fmt::format("gcloud services enable {} --project {}", service, project.id()));
}

Strings check_permissions(Project& project, std::map<std::string, std::string> roles) {
  Json asked;
  for (const auto& [permission, role] : roles) asked.add(permission);
  const Json reply = project.client().send({.api = Api::kResourceManager,
                                            .path = fmt::format("projects/{}:testIamPermissions", project.id()),
                                            .body = {{"permissions", asked}}});
  for (const Json& held : reply["permissions"].items()) roles.erase(held.text());
  if (roles.empty()) return {};
  Strings lacking;
  Ids wanted;
  for (const auto& [permission, role] : roles) {
    lacking.push_back(permission);
    wanted.insert(role);
  }
  const std::string account = project.client().account();
  throw Error(ErrorKind::kWrongState,
              fmt::format("{} {}", account.empty() ? "you lack" : account + " lacks", join(lacking, ", ")),
              fmt::format("Ask an owner of {} for {}.", project.id(), join(wanted, ", ")));
}

// Spot machines count against the usual quota until the project has one for them.
std::map<std::string, Amount> by_real_metric(const std::map<std::string, Amount>& wanted,
                                             const std::map<std::string, Json>& quotas) {
  constexpr std::string_view kPreemptible = "PREEMPTIBLE_";
  std::map<std::string, Amount> real;
  for (auto [metric, amount] : std::vector<std::pair<std::string, Amount>>(wanted.begin(), wanted.end())) {
    if (metric.starts_with(kPreemptible)) {
      const std::string own = metric.ends_with("CPUS") ? "PREEMPTIBLE_CPUS" : metric;
      metric = quotas.contains(own) && quotas.at(own)["limit"].number() > 0 ? own : metric.substr(kPreemptible.size());
    }
    real[metric].least += amount.least;
    real[metric].most += amount.most;
  }
  return real;
}

Strings check_quotas(Project& project, const std::string& region, const std::map<std::string, Amount>& wanted,
                     const std::map<std::string, Amount>& had) {
  const Json place =
      project.client().get(Api::kCompute, "projects/" + project.id() + (region.empty() ? "" : "/regions/" + region));
  std::map<std::string, Json> quotas;
  for (const Json& quota : place["quotas"].items()) quotas[quota["metric"].text()] = quota;
  std::map<std::string, Amount> before = by_real_metric(had, quotas);
  Strings faults;
  Strings warnings;
  for (const auto& [metric, amount] : by_real_metric(wanted, quotas)) {
    if (!quotas.contains(metric) || quotas[metric]["limit"].number() < 0) continue;
    const int64_t limit = quotas[metric]["limit"].number();
    const int64_t free = std::min(limit, limit - quotas[metric]["usage"].number() + before[metric].least);
    const std::string room = fmt::format("{} in {} has room for {} of {}", metric,
                                         region.empty() ? "the project" : region, std::max<int64_t>(free, 0), limit);
    if (amount.least > free && amount.least > before[metric].least) {
      faults.push_back(fmt::format("{}, and the cluster needs {}", room, amount.least));
    } else if (amount.most > free && amount.most > before[metric].most) {
      warnings.push_back(
          fmt::format("The quota {}, and all nodes together need {}; the rest will wait.", room, amount.most));
    }
  }
  if (faults.empty()) return warnings;
  throw Error(
      ErrorKind::kQuota, join(faults, "; "),
      fmt::format(
          "Ask for more at https://console.cloud.google.com/iam-admin/quotas?project={}, or for fewer machines.",
          project.id()));
}

Strings check_names(Project& project) {
  const resolved::Cluster& cluster = project.cluster();
  Ids planned;
  for (const Resource& resource : planned_resources(project)) planned.insert(resource.address.path);
  Ids machines;
  for (const MachineSlot& slot : machine_slots(cluster)) machines.insert(slot.name);
  Strings taken;
  std::vector<Resource> namesakes;
  for (const Resource& resource : take_inventory(project).resources) {
    if (project.mark().is_on(resource.json)) continue;
    const std::optional<Mark> mark = Mark::on(resource.json);
    if (mark && mark->cluster == cluster.name()) namesakes.push_back(resource);
    if (planned.contains(resource.address.path) ||
        (resource.kind == Kind::kInstance && machines.contains(resource.name())))
      taken.push_back(resource.title() + (mark ? " of the cluster " + mark->cluster : ""));
  }
  const std::string deletion =
      fmt::format("`hostler delete {} --provider gce --project {}`", cluster.name(), project.id());
  // What --keep-storage has left is in the way only where a name clashes.
  if (std::ranges::any_of(namesakes,
                          [](const Resource& one) { return one.kind == Kind::kInstance || one.role() == "program"; })) {
    throw Error(ErrorKind::kAlreadyExists,
                fmt::format("the name {} is in use by a cluster that this director does not know, with {}",
                            cluster.name(), join(count_by_kind(namesakes), ", ")),
                fmt::format("Choose another with --name, or remove that one with {}.", deletion));
  }
  if (taken.empty()) return {};
  if (constexpr size_t kMostNamed = 8; taken.size() > kMostNamed) taken = {taken.begin(), taken.begin() + kMostNamed};
  throw Error(ErrorKind::kAlreadyExists, "these exist already: " + join(taken, ", "),
              "Choose other names, or list them in the file as existing ones." +
                  (namesakes.empty() ? "" : fmt::format(" {} removes what an earlier cluster left.", deletion)));
}

}  // namespace

std::vector<Verdict> run_checks(Project& project, const std::vector<Check>& checks) {
  std::vector<Verdict> verdicts(checks.size());
  Tasks tasks;
  for (size_t i = 0; i < checks.size(); ++i) {
    tasks.emplace_back([&check = checks[i], &verdict = verdicts[i]] {
      verdict = {check.kind, check.subject};
      try {
        verdict.warnings = check.look();
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kUnauthenticated || error.kind() == ErrorKind::kTransient) throw;
        verdict.fault = error;
      }
    });
  }
  project.client().log_in();
  together(tasks);
  // A disabled API fails every check that uses it. That is said once, or not at all if the deploy enables it.
  const bool explained = !project.cloud().services().empty() || std::ranges::any_of(verdicts, [](const Verdict& one) {
    return one.kind == "API" && one.fault;
  });
  std::erase_if(verdicts, [&](const Verdict& one) { return explained && one.fault && is_disabled_api(*one.fault); });
  return verdicts;
}

std::vector<Check> access_checks(Project& project) {
  Ids services;
  std::map<std::string, std::string> roles;
  for (const Need& need : needs_of(project.cluster())) {
    services.insert(service_name(need.api) + ".googleapis.com");
    for (const std::string& permission : need.permissions) roles[permission] = need.role;
  }
  for (const std::string& enabled_by_deploy : project.cloud().services()) services.erase(enabled_by_deploy);
  std::vector<Check> checks;
  for (const std::string& service : services) {
    checks.push_back({"API", service, [&project, service] {
                        return unless_hidden("The API " + service, [&] { return check_api(project, service); });
                      }});
  }
  checks.push_back({"permissions", fmt::format("{} in {}", counted(std::ssize(roles), "permission"), project.id()),
                    [&project, roles] {
                      return unless_hidden("Your permissions", [&] { return check_permissions(project, roles); });
                    }});
  return checks;
}

std::vector<Check> quota_checks(Project& project, const resolved::Cluster* before) {
  Demand had = before != nullptr ? demand_of(*before) : Demand();
  std::vector<Check> checks;
  for (const auto& entry : demand_of(project.cluster())) {
    checks.push_back(
        {"quota", entry.first.empty() ? project.id() : entry.first,
         [&project, entry, old = had[entry.first]] { return check_quotas(project, entry.first, entry.second, old); }});
  }
  return checks;
}

Check name_check(Project& project) {
  return {"names", project.cluster().name(), [&project] { return check_names(project); }};
}

}  // namespace hostler::gce
