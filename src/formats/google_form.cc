#include <algorithm>
#include <deque>

#include "formats/binder.h"
#include "formats/google/dialect.h"
#include "formats/readers.h"
#include "formats/scalars.h"

namespace hostler {

model::Cluster read_google_form(const Node& root, SourceMap& sources) {
  model::Cluster spec;
  // The key that marks this form stays, even when its value is null.
  spec.mutable_orchestrator();
  Binder binder(sources, [](const std::string& folded) { return name_homes(google_form_homes(folded)); });
  binder.bind_message(*in_model_terms(root, sources), spec, {.line = root.line});
  return spec;
}

Strings google_form_homes(const std::string& folded) {
  Strings homes;
  std::deque<std::pair<const google::protobuf::Descriptor*, std::string>> waiting{{model::Cluster::descriptor(), ""}};
  for (; !waiting.empty(); waiting.pop_front()) {
    const auto& [type, path] = waiting.front();
    for (int i = 0; i < type->field_count(); ++i) {
      const auto* field = type->field(i);
      if (fold(field->name()) == folded) homes.push_back(path);
      std::string inner = (path.empty() ? "" : path + ".") + field->json_name();
      if (field->is_repeated()) inner += field->is_map() ? ".ID" : "[]";
      if (field->is_map()) field = field->message_type()->map_value();
      if (!is_scalar(*field)) waiting.emplace_back(field->message_type(), inner);
    }
  }
  return homes;
}

Strings name_homes(const Strings& paths) {
  constexpr size_t kMostHomes = 4;
  Strings names;
  for (const std::string& path : paths) {
    const std::string name = path.empty() ? "the top level" : path;
    if (names.size() < kMostHomes && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

Strings drop_output_only(model::Cluster& spec) {
  Strings dropped;
  const auto found = [&](const char* name, bool present) {
    if (present && std::ranges::find(dropped, name) == dropped.end()) dropped.emplace_back(name);
    return present;
  };
  if (found("createTime", spec.has_create_time())) spec.clear_create_time();
  if (found("updateTime", spec.has_update_time())) spec.clear_update_time();
  if (found("uid", !spec.uid().empty())) spec.clear_uid();
  if (found("effectiveControllerVersion", !spec.orchestrator().slurm().effective_controller_version().empty()))
    spec.mutable_orchestrator()->mutable_slurm()->clear_effective_controller_version();
  if (found("reconciling", spec.reconciling())) spec.clear_reconciling();
  for (auto& [id, resource] : *spec.mutable_network_resources()) {
    if (found("a network resource's reference", resource.has_network())) resource.clear_network();
  }
  for (auto& [id, resource] : *spec.mutable_storage_resources()) {
    if (found("a storage resource's reference",
              resource.reference_case() != model::StorageResource::REFERENCE_NOT_SET)) {
      resource.clear_reference();
    }
  }
  if (found("loginNodes.instances", !spec.orchestrator().slurm().login_nodes().instances().empty())) {
    spec.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes()->clear_instances();
  }
  return dropped;
}

}  // namespace hostler
