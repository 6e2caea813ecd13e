#include "api/call.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "api/google/views.h"
#include "api/identity.h"
#include "base/json.h"
#include "spec/cloud.h"
#include "spec/defaults.h"

namespace hostler::api {
namespace {

bool is_uuid(const std::string& text) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return text.find_first_not_of("0-") != std::string::npos &&
         std::ranges::equal(
             text, kShape, [](unsigned char c, char shape) { return shape == '-' ? c == '-' : std::isxdigit(c) != 0; });
}

// A shared machine's user must not lend its own id to a sandbox.
void refuse_host_mounts(const model::Cluster* before, const model::Cluster& after) {
  if (before != nullptr || after.local().mounts().empty()) return;
  throw Error(ErrorKind::kDenied, "local.mounts is not available under `hostler serve`",
              "Put the files on the cluster's storage instead.");
}

}  // namespace

HttpResponse ok(const google::protobuf::Message& message) { return {.body = to_json(message)}; }

std::string Call::part(std::string_view name) const {
  const auto found = parts.find(name);
  return found == parts.end() ? "" : found->second;
}

std::string Call::version() const {
  return request.path.starts_with(kOwnPrefix) ? "" : request.path.substr(1, request.path.find('/', 1) - 1);
}

std::string Call::text(const std::string& key) const {
  const auto found = request.query.find(key);
  return found == request.query.end() ? "" : found->second;
}

int Call::number(const std::string& key, int absent, int least, int most) const {
  if (text(key).empty()) return absent;
  const auto value = parse_int(text(key));
  if (value && *value >= least && *value <= most) return static_cast<int>(*value);
  throw Error(ErrorKind::kInvalid, fmt::format("{} must be a number from {} to {}", key, least, most));
}

google::protobuf::Timestamp Call::time(const std::string& key) const {
  google::protobuf::Timestamp value;
  if (google::protobuf::util::TimeUtil::FromString(text(key), &value)) return value;
  throw Error(ErrorKind::kInvalid, key + " must be an RFC 3339 time");
}

bool Call::flag(const std::string& key) const {
  const std::string word = lower(text(key));
  if (word.empty() || word == "false" || word == "true") return word == "true";
  throw Error(ErrorKind::kInvalid, key + " must be true or false");
}

std::string Call::project() const {
  if (part("project") == "-") throw Error(ErrorKind::kInvalid, "\"-\" cannot stand for every project; name one");
  return project_for(caller, parts.contains("project") ? part("project") : text("project"));
}

ClusterRef Call::ref() const {
  const std::string location = parts.contains("location") ? part("location") : text("location");
  return {project(), location == "-" ? "" : location, part("cluster")};
}

director::RecordPtr Call::cluster() {
  director::RecordPtr record = director::require_cluster(backend.store, ref());
  audit.set_project(record->cluster.project());
  audit.set_target(record->ref().name);
  return record;
}

void Call::require_may_use(const director::Record& record) const {
  api::require_may_use(caller, record.cluster.spec(), record.cluster.project(), backend.team.value_or(TeamSettings()));
}

director::Origin Call::origin() const {
  if (!text("requestId").empty() && !is_uuid(text("requestId")))
    throw Error(ErrorKind::kInvalid, "requestId must be a UUID other than the zero one");
  const auto authorise = [this](const std::string& in_project, const model::Cluster* before,
                                const model::Cluster* after) {
    for (const model::Cluster* spec : {before, after}) {
      if (spec != nullptr) api::require_may_use(caller, *spec, in_project, backend.team.value_or(TeamSettings()));
    }
    if (after == nullptr) return;
    require_may_attach(caller, before, *after);
    if (backend.team) refuse_host_mounts(before, *after);
  };
  return {lower(text("requestId")), version(), authorise};
}

DeployReply Call::deploy(DeployRequest asked) {
  model::Cluster& spec = *asked.mutable_cluster();
  audit.set_target(spec.name());
  project_for(caller, spec.project());
  asked.set_project(project_for(caller, asked.project()));
  // Whoever comes over the network gets a certificate of the director's key instead.
  if (!caller.id().empty() || !asked.has_owner()) {
    const resolved::Owner own = owner_identity(backend.home);
    asked.mutable_owner()->set_ssh_public_key(own.ssh_public_key());
    if (asked.owner().login().empty()) asked.mutable_owner()->set_login(own.login());
  }
  if (asked.intent() == DeployRequest::CREATE && spec.provider().empty() && backend.team &&
      lower(backend.team->provider) != kLocalProvider) {
    spec.set_provider(backend.team->provider);
  }
  // On Google's routes only the path names the project.
  if (is_for_gce(spec) && project_of(spec).empty()) spec.set_project(asked.project());
  DeployReply reply = backend.deployer.deploy(asked, origin());
  if (reply.has_operation()) began(reply.operation());
  if (asked.dry_run()) audit.clear_action();
  return reply;
}

Operation Call::began(Operation operation) {
  audit.set_project(operation.project());
  audit.set_target(operation.cluster());
  audit.set_detail(google_operation(operation).metadata().verb() + " " + operation.id());
  return operation;
}

}  // namespace hostler::api
