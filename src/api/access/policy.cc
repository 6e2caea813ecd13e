#include "api/access/policy.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "spec/cloud_names.h"
#include "spec/compute.h"
#include "spec/resolve.h"

namespace hostler::api {
namespace {

namespace pb = google::protobuf;

std::string role_name(Role role) { return lower(Role_Name(role)); }

// The fields of that name, at any depth: machines, image builds and file servers all have accounts and networks.
void collect_texts(const pb::Message& message, std::string_view name, Strings& texts) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) {
      if (field->name() == name) texts.push_back(reflection.GetString(message, field));
      continue;
    }
    if (!field->is_repeated()) collect_texts(reflection.GetMessage(message, field), name, texts);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      collect_texts(reflection.GetRepeatedMessage(message, field, i), name, texts);
  }
}

// How the cluster reaches the director's machine or credentials. Empty if it does not.
std::string privilege_of(const model::Cluster& spec, const std::string& project, const TeamSettings& team) {
  if (spec.local().internet()) return "local.internet reaches the director's network";
  if (!spec.local().mounts().empty()) return "local.mounts reaches the director's files";
  if (!spec.local().image().empty()) return "local.image reads the director's files";
  if (uses_host_type(spec)) return "the machine type host reaches the director's GPUs";
  const std::string provider = lower(spec.provider());
  if (provider == "hosts") return "the hosts provider uses the director's SSH access";
  if (provider != "gce") return {};
  if (std::ranges::count(team.allowed_projects, project) == 0)
    return fmt::format("the project {} is not among serve's --allow-project", quote(project));
  if (!spec.service_accounts().empty()) return "serviceAccounts grants roles with the director's credentials";
  if (!spec.services().empty()) return "services enables APIs with the director's credentials";
  for (const auto& [id, storage] : spec.storage_resources()) {
    if (storage.config().has_existing_bucket())
      return "an existing bucket is opened to the cluster with the director's credentials";
  }
  for (const auto& [id, network] : spec.network_resources()) {
    if (network.config().new_network().options().shared_vpc_host()) return "sharedVpcHost changes the whole project";
  }
  Strings networks;
  collect_texts(spec, "subnetwork", networks);
  collect_texts(spec, "network", networks);
  for (const std::string& name : networks) {
    if (const std::string host = path_part(name, "projects");
        !host.empty() && std::ranges::count(team.allowed_projects, host) == 0)
      return fmt::format("the network's project {} is not among serve's --allow-project", quote(host));
  }
  Strings emails;
  collect_texts(spec, "email", emails);
  collect_texts(spec, "service_account_email", emails);
  for (const std::string& email : emails) {
    if (!email.empty() && std::ranges::count(team.allowed_service_accounts, email) == 0)
      return fmt::format("the service account {} is not among serve's --allow-service-account", quote(email));
  }
  return {};
}

// What is not the cluster's alone: storage that exists, and new storage with a full name, under which it may be kept.
std::set<std::string> shared_storage(const model::Cluster& spec) {
  std::set<std::string> names;
  for (const auto& [id, resource] : spec.storage_resources()) {
    const resolved::Storage storage = storage_of(resource.config());
    if (storage.existing() || storage.resource().starts_with("projects/")) names.insert(storage.resource());
  }
  return names;
}

}  // namespace

Token socket_owner() {
  Token owner;
  owner.set_name("(socket)");
  owner.set_role(ADMIN);
  return owner;
}

bool is_full_admin(const Token& caller) { return caller.role() == ADMIN && caller.project().empty(); }

void require_role(const Token& caller, Role least) {
  if (caller.role() >= least) return;
  throw Error(ErrorKind::kDenied,
              fmt::format("this needs the role {}, and the token's is {}", role_name(least), role_name(caller.role())),
              "An admin can make another with `hostler token create`.");
}

std::string project_for(const Token& caller, const std::string& asked) {
  if (caller.project().empty()) return asked;
  if (asked.empty() || asked == caller.project()) return caller.project();
  throw Error(ErrorKind::kDenied,
              fmt::format("this token is for the project {}, not {}", quote(caller.project()), quote(asked)));
}

void require_may_use(const Token& caller, const model::Cluster& spec, const std::string& project,
                     const TeamSettings& team) {
  if (is_full_admin(caller)) return;
  if (const std::string privilege = privilege_of(spec, project, team); !privilege.empty())
    throw Error(ErrorKind::kDenied, "this cluster needs an admin of all projects: " + privilege);
}

void require_may_attach(const Token& caller, const model::Cluster* before, const model::Cluster& after) {
  if (caller.project().empty()) return;
  const std::set<std::string> attached = before != nullptr ? shared_storage(*before) : std::set<std::string>();
  const std::string own = fmt::format("projects/{}/", caller.project());
  for (const std::string& name : shared_storage(after)) {
    if (attached.contains(name) || name.starts_with(own)) continue;
    throw Error(
        ErrorKind::kDenied,
        fmt::format("the storage {} may be another project's: its name does not start with {}", quote(name), own),
        "A token for all projects can name it.");
  }
}

}  // namespace hostler::api
