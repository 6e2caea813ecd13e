#include "formats/gcloud/templates.h"

#include <fmt/core.h>
#include <google/protobuf/struct.pb.h>

#include "cli/output.h"
#include "formats/readers.h"
#include "spec/machine_types.h"
#include "spec/scope.h"

namespace hostler::cli {
namespace {

google::protobuf::Struct described(const gcloud::Template& entry) {
  const resolved::Shape shape = shape_of(entry.machine_type);
  google::protobuf::Struct description;
  auto& fields = *description.mutable_fields();
  fields["name"].set_string_value(entry.name);
  fields["title"].set_string_value(entry.title);
  fields["machineType"].set_string_value(entry.machine_type);
  fields["provisioningModel"].set_string_value(resolved::ProvisioningModel_Name(entry.purchase));
  fields["nodeCount"].set_number_value(entry.nodes);
  fields["gpuType"].set_string_value(shape.gpu_type());
  fields["gpuCount"].set_number_value(shape.gpu_count());
  fields["lustreGb"].set_number_value(entry.lustre_gib);
  fields["filestoreGb"].set_number_value(entry.filestore_gib);
  fields["inGcloud"].set_bool_value(entry.in_gcloud);
  return description;
}

Strings row_of(const gcloud::Template& entry) {
  const resolved::Shape shape = shape_of(entry.machine_type);
  return {entry.name,
          std::to_string(entry.nodes),
          entry.machine_type,
          shape.gpu_count() == 0 ? "-" : fmt::format("{} {}", shape.gpu_count(), shape.gpu_type()),
          std::string(gcloud::purchase_name(entry.purchase)),
          std::to_string(entry.lustre_gib),
          entry.filestore_gib == 0 ? "-" : std::to_string(entry.filestore_gib)};
}

void print_all(Format format) {
  google::protobuf::Struct list;
  auto& items = *(*list.mutable_fields())["templates"].mutable_list_value();
  std::vector<Strings> rows{{"NAME", "NODES", "MACHINE TYPE", "GPUS EACH", "CAPACITY", "LUSTRE GIB", "FILESTORE GIB"}};
  for (const gcloud::Template& entry : gcloud::templates()) {
    *items.add_values()->mutable_struct_value() = described(entry);
    rows.push_back(row_of(entry));
  }
  if (print_structured(list, format)) return;
  fmt::print("{}", table(rows));
  remark(
      "\nMake one:  hostler create CLUSTER --reference-architecture NAME\nEdit one:  hostler templates NAME > "
      "cluster.yaml");
}

void print_file(const Options& options) {
  const gcloud::Template& chosen = gcloud::template_named(options.subject);
  const std::string& project = options.overrides.project;
  require_sound_scope({project, options.location});
  const std::string file = gcloud::template_file(chosen, project.empty() ? "my-project" : project,
                                                 options.location.empty() ? location_of({}) : options.location);
  if (options.format == Format::kJson) {
    SourceMap sources(chosen.name);
    print_structured(read_short_form(*parse_document(file, chosen.name), sources), options.format);
  } else {
    fmt::print("{}", file);
  }
}

}  // namespace

int templates(const Options& options) {
  if (options.subject.empty()) {
    print_all(options.format);
  } else {
    print_file(options);
  }
  return 0;
}

}  // namespace hostler::cli
