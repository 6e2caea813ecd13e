#include "cli/reference/key_reference.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "proto/model.pb.h"

namespace hostler::cli {
namespace {

using Field = google::protobuf::FieldDescriptor;
using Types = std::vector<const google::protobuf::Descriptor*>;

constexpr const char* kHead = R"(# Every key

`hostler internal keys` writes this page from the schema. It has the keys of Google's form, from `Cluster` down.
[The cluster file](cluster-file.md) has the short form, the meanings and the defaults.
)";

// Adds a mapping's type to those that get a section.
std::string value_type(const Field& field, Types& types) {
  if (const auto* choices = field.enum_type()) {
    Strings names;
    for (int i = 0; i < choices->value_count(); ++i) {
      if (!choices->value(i)->name().ends_with("UNSPECIFIED")) names.push_back("`" + choices->value(i)->name() + "`");
    }
    return join(names, ", ");
  }
  if (const auto* type = field.message_type()) {
    if (type->file()->package() == "google.protobuf") return lower(type->name());
    if (std::ranges::count(types, type) == 0) types.push_back(type);
    return fmt::format("[{}](#{})", type->name(), lower(type->name()));
  }
  if (field.cpp_type() == Field::CPPTYPE_STRING) return "text";
  if (field.cpp_type() == Field::CPPTYPE_BOOL) return "boolean";
  return field.cpp_type() == Field::CPPTYPE_DOUBLE ? "number" : "whole number";
}

std::string describe(const Field& field, Types& types) {
  if (field.is_map()) return "map of " + value_type(*field.message_type()->map_value(), types);
  const auto* choice = field.real_containing_oneof();
  return (field.is_repeated() ? "list of " : "") + value_type(field, types) +
         (choice != nullptr && choice->field_count() > 1 ? "; excludes the others so marked" : "");
}

}  // namespace

std::string key_reference() {
  std::string page = kHead;
  Types types{model::Cluster::descriptor()};
  for (size_t next = 0; next < types.size(); ++next) {
    const auto& type = *types[next];
    page += fmt::format("\n## {}\n\n| Key | Value |\n|---|---|\n", type.name());
    for (int i = 0; i < type.field_count(); ++i)
      page += fmt::format("| `{}` | {} |\n", type.field(i)->json_name(), describe(*type.field(i), types));
  }
  return page;
}

}  // namespace hostler::cli
