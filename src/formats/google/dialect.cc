#include "formats/google/dialect.h"

#include <fmt/core.h>

#include "formats/google/typed_config.h"
#include "formats/scalars.h"
#include "proto/model.pb.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;

struct ForeignField {
  const pb::Descriptor* type;
  std::string_view name;
  // Empty for an output, which clients send back.
  std::string_view refusal;
};

const ForeignField* find_foreign(const pb::Descriptor& type, const std::string& folded) {
  static const std::vector<ForeignField> table{
      {model::Cluster::descriptor(), "@type", ""},
      {model::Cluster::descriptor(), "statuses", ""},
      {model::BootDisk::descriptor(), "effectiveimage", ""},
      {model::SlurmNodeSet::descriptor(), "enabledhealthchecks", ""},
      {model::SlurmNodeSet::descriptor(), "labels", "is not a field of a node set; use computeInstance.labels"},
      {model::SlurmNodeSet::descriptor(), "containernodepool",
       "is not supported: hostler's nodes are machines, not GKE pods; use computeInstance"},
      {model::Orchestrator::descriptor(), "computeengine",
       "is not supported: hostler makes only Slurm clusters; use orchestrator.slurm"},
      {model::Orchestrator::descriptor(), "existingcontainercluster",
       "is not supported: hostler makes only Slurm clusters; use orchestrator.slurm"}};
  const auto found = std::ranges::find_if(
      table, [&](const ForeignField& field) { return field.type == &type && field.name == folded; });
  return found == table.end() ? nullptr : &*found;
}

// Anything that is not as the model expects stays, for the binder to report.
NodePtr translate(const Node& node, const pb::Descriptor& type, const Place& place, SourceMap& sources) {
  Node result{node.kind, node.line, node.text};
  for (size_t i = 0; i < node.items.size(); ++i) {
    result.items.push_back(translate(*node.items[i], type, {.field = fmt::format("{}[{}]", place.field, i)}, sources));
  }
  for (Entry entry : node.entries) {
    const Place here = place.child("", entry.key, entry.line);
    if (const ForeignField* foreign = find_foreign(type, fold(entry.key))) {
      // Client libraries send empty maps unasked.
      const bool empty = entry.value->text.empty() && entry.value->items.empty() && entry.value->entries.empty();
      if (!foreign->refusal.empty() && !(empty && foreign->name == "labels") && entry.value->kind != Node::Kind::kNull)
        sources.complain(here, std::string(foreign->refusal));
      continue;
    }
    if (const pb::FieldDescriptor* field = find_field(type, entry.key)) {
      if (const auto level = config_level(*field)) {
        entry.value = untyped_config(entry.value, *level, here, sources);
      } else if (!is_scalar(*field) && !field->is_map()) {
        entry.value = translate(*entry.value, *field->message_type(), here, sources);
      }
    }
    result.entries.push_back(std::move(entry));
  }
  return std::make_shared<Node>(std::move(result));
}

}  // namespace

NodePtr in_model_terms(const Node& root, SourceMap& sources) {
  return translate(root, *model::Cluster::descriptor(), {}, sources);
}

}  // namespace hostler
