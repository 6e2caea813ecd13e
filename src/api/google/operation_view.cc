#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "api/google/views.h"
#include "base/json.h"

namespace hostler::api {
namespace {

using Json = nlohmann::ordered_json;

Json typed(std::string_view type, const Json& fields) {
  Json any{{"@type", fmt::format("type.googleapis.com/google.{}", type)}};
  any.update(fields);
  return any;
}

std::string state_of(const Effect& effect, const Operation& operation) {
  if (operation.done() && !operation.has_error()) return "DONE";
  const auto step = std::ranges::find(operation.steps(), effect.step(), &Step::id);
  if (step == operation.steps().end()) return "WAITING";
  // Google has no state for a step that failed.
  return Step::State_Name(step->state() == Step::FAILED ? Step::IN_PROGRESS : step->state());
}

Json step_of(const Effect& effect, const Operation& operation) {
  static const std::map<std::string, std::string> kKeys{{"Network", "network"},      {"FilestoreInstance", "filestore"},
                                                        {"StorageBucket", "bucket"}, {"LustreInstance", "lustre"},
                                                        {"Nodeset", "nodesets"},     {"Partition", "partitions"}};
  Json detail = Json::object();
  for (const auto& [noun, key] : kKeys) {
    if (!effect.kind().ends_with(noun)) continue;
    detail[key] =
        key.ends_with('s') ? Json(Strings(effect.names().begin(), effect.names().end())) : Json(effect.names(0));
  }
  return {{effect.kind(), detail}, {"state", state_of(effect, operation)}};
}

}  // namespace

std::string message_with_hint(const Status& status) {
  return status.hint().empty() ? status.message() : fmt::format("{}. {}", status.message(), status.hint());
}

google_api::Operation google_operation(const Operation& operation) {
  const ClusterRef target{operation.project(), operation.location(), operation.cluster()};
  google_api::Operation view;
  view.set_name(fmt::format("{}/operations/{}", target.parent(), operation.id()));
  view.set_done(operation.done());
  google_api::OperationMetadata& metadata = *view.mutable_metadata();
  *metadata.mutable_create_time() = operation.create_time();
  if (operation.done()) *metadata.mutable_end_time() = operation.end_time();
  metadata.set_target(target.full_name());
  metadata.set_verb(operation.verb() == "create" || operation.verb() == "delete" ? operation.verb() : "update");
  metadata.set_requested_cancellation(operation.requested_cancellation());
  metadata.set_api_version(operation.api_version());
  if (operation.has_error()) {
    view.mutable_error()->set_code(operation.error().code());
    view.mutable_error()->set_message(message_with_hint(operation.error()));
  }
  return view;
}

std::string write_operation(const Operation& operation, const std::string& cluster_body, ApiVersion version) {
  const std::string package = fmt::format("cloud.hypercomputecluster.{}.", version_name(version));
  const google_api::Operation view = google_operation(operation);
  Json written = Json::parse(to_json(view));
  Json& metadata = written["metadata"] = typed(package + "OperationMetadata", written["metadata"]);
  for (const Effect& effect : operation.effects()) metadata["progress"]["steps"].push_back(step_of(effect, operation));
  if (!operation.done() || operation.has_error()) return written.dump();
  written["response"] = operation.verb() == "delete" ? typed("protobuf.Empty", Json::object())
                        : cluster_body.empty()       ? typed(package + "Cluster", {{"name", view.metadata().target()}})
                                                     : typed(package + "Cluster", Json::parse(cluster_body));
  return written.dump();
}

}  // namespace hostler::api
