#include "api/console/drafts.h"

#include <fmt/core.h>

#include "base/json.h"
#include "formats/cluster_file.h"
#include "formats/gcloud/templates.h"
#include "formats/print.h"
#include "formats/source_map.h"
#include "spec/catalogue.h"
#include "spec/defaults.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/resolve.h"
#include "spec/warnings.h"

namespace hostler::api {
namespace {

// Small enough for any laptop.
TemplateList::Template starter() {
  TemplateList::Template entry;
  entry.set_name("starter");
  entry.set_title("Starter");
  entry.set_provider(kLocalProvider);
  entry.set_machine_type("n2-standard-2");
  entry.set_provisioning_model(resolved::ProvisioningModel_Name(resolved::ON_DEMAND));
  entry.set_node_count(1);
  entry.set_dynamic_node_count(3);
  return entry;
}

std::string starter_file() {
  const TemplateList::Template entry = starter();
  return fmt::format(R"(name: {}
provider: {}
nodeSets:
  - id: cpu
    machineType: {}
    staticNodeCount: {}
    maxDynamicNodeCount: {}
)",
                     entry.name(), entry.provider(), entry.machine_type(), entry.node_count(),
                     entry.dynamic_node_count());
}

TemplateList::Template described(const gcloud::Template& source) {
  const resolved::Shape shape = shape_of(source.machine_type);
  TemplateList::Template entry;
  entry.set_name(source.name);
  entry.set_title(source.title);
  entry.set_machine_type(source.machine_type);
  entry.set_provisioning_model(resolved::ProvisioningModel_Name(source.purchase));
  if (source.purchase == resolved::FLEX_START) {
    entry.set_dynamic_node_count(source.nodes);
  } else {
    entry.set_node_count(source.nodes);
  }
  entry.set_gpu_type(shape.gpu_type());
  entry.set_gpu_count(shape.gpu_count());
  entry.set_lustre_gb(source.lustre_gib);
  entry.set_filestore_gb(source.filestore_gib);
  return entry;
}

void add_fault(Draft& draft, const Fault& fault, int line) {
  Draft::Fault& added = *draft.add_faults();
  added.set_path(printable(fault.path));
  added.set_message(printable(fault.message));
  added.set_line(line);
}

// "LABEL:LINE: cause", from a text that is not even YAML.
void add_plain_fault(Draft& draft, std::string_view message) {
  const Strings parts = split(message, ':');
  const auto line = parts.size() > 2 ? parse_int(parts[1]) : std::nullopt;
  if (line) message.remove_prefix(parts[0].size() + parts[1].size() + 2);
  add_fault(draft, {"", std::string(trim(message))}, static_cast<int>(line.value_or(0)));
}

void add_advice(Draft& draft, const ClusterFile& file) {
  ResolveOptions options;
  options.owner.set_login("admin");
  const Resolution resolution = resolve(file.spec, options);
  for (const std::string& note : merge_notes(file.notes, resolution.notes)) draft.add_notes(printable(note));
  for (const std::string& warning : setting_warnings(resolution.cluster)) draft.add_warnings(warning);
}

void add_file(Draft& draft) {
  const std::string& name = draft.cluster().name();
  draft.set_file(print_yaml(draft.cluster()));
  draft.set_file_name((is_word(name, "-") && !name.starts_with('-') ? name : "cluster") + ".yaml");
  draft.set_command("hostler deploy " + draft.file_name());
}

}  // namespace

TemplateList template_list() {
  TemplateList list;
  *list.add_templates() = starter();
  for (const gcloud::Template& entry : gcloud::templates()) *list.add_templates() = described(entry);
  return list;
}

MachineTypeList machine_type_list() {
  MachineTypeList list;
  for (const MachineType& type : machine_catalogue()) {
    MachineTypeList::MachineType& entry = *list.add_machine_types();
    entry.set_name(type.name());
    *entry.mutable_shape() = type.shape;
  }
  return list;
}

Draft draft_of_template(const std::string& name, const ClusterRef& scope) {
  require_sound_scope(scope);
  DraftRequest request;
  request.set_text(lower(trim(name)) == starter().name()
                       ? starter_file()
                       : gcloud::template_file(gcloud::template_named(name),
                                               scope.project.empty() ? "my-project" : scope.project,
                                               scope.location.empty() ? location_of({}) : scope.location));
  request.set_project(scope.project);
  return draft_of(request);
}

Draft draft_of(const DraftRequest& request) {
  if (request.source_case() == DraftRequest::SOURCE_NOT_SET)
    throw Error(ErrorKind::kInvalid, "a draft needs a cluster or a text");
  Overrides overrides{request.name(), request.provider(), request.project(), request.zone()};
  overrides.blueprint.vars = {request.vars().begin(), request.vars().end()};
  overrides.ignore_unsupported = request.ignore_unsupported();

  Draft draft;
  ClusterFile file;
  try {
    read_cluster_text(request.has_text() ? request.text() : to_json(request.cluster()), overrides, file);
    add_advice(draft, file);
  } catch (const FaultyFile& faulty) {
    for (const auto& [fault, line] : faulty.entries()) add_fault(draft, fault, line);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalid) throw;
    add_plain_fault(draft, error.what());
  }
  if (!request.has_text()) {
    // Its keys came in no order.
    auto& faults = *draft.mutable_faults();
    for (Draft::Fault& fault : faults) fault.clear_line();
    std::stable_sort(faults.pointer_begin(), faults.pointer_end(),
                     [](const Draft::Fault* a, const Draft::Fault* b) { return a->path() < b->path(); });
  }
  if (file.spec.ByteSizeLong() == 0) return draft;
  *draft.mutable_cluster() = std::move(file.spec);
  add_file(draft);
  return draft;
}

}  // namespace hostler::api
