#include "formats/google/versions.h"

#include <array>

#include "formats/scalars.h"
#include "proto/model.pb.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;

struct VersionRow {
  ApiVersion version;
  std::string_view name;
  int first_hidden_number;
};

constexpr std::array<VersionRow, 4> kVersions{{{ApiVersion::kV1, "v1", 30},
                                               {ApiVersion::kBeta, "v1beta", 50},
                                               {ApiVersion::kAlpha, "v1alpha", 100},
                                               {ApiVersion::kAll, "", INT_MAX}}};

const VersionRow& row_of(ApiVersion version) { return kVersions.at(static_cast<size_t>(version)); }

}  // namespace

std::string_view version_name(ApiVersion version) { return row_of(version).name; }

std::optional<ApiVersion> version_named(std::string_view name) {
  const auto* found = std::ranges::find(kVersions, name, &VersionRow::name);
  return name.empty() || found == kVersions.end() ? std::nullopt : std::optional(found->version);
}

bool is_shown(const pb::Message& message, const pb::FieldDescriptor& field, ApiVersion version) {
  using Bucket = model::NewBucketConfig;
  if (version == ApiVersion::kV1 && field.enum_type() == Bucket::StorageClass_descriptor()) {
    return message.GetReflection()->GetEnumValue(message, &field) != Bucket::RAPID;
  }
  return field.number() < row_of(version).first_hidden_number;
}

void hide_fields(pb::Message& message, ApiVersion version) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (!is_shown(message, *field, version)) {
      reflection.ClearField(&message, field);
    } else if (is_scalar(*field)) {
      continue;
    } else if (field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i)
        hide_fields(*reflection.MutableRepeatedMessage(&message, field, i), version);
    } else {
      hide_fields(*reflection.MutableMessage(&message, field), version);
    }
  }
}

}  // namespace hostler
