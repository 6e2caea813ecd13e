#include "formats/google/patch.h"

#include <fmt/core.h>
#include <google/protobuf/util/field_mask_util.h>

#include <span>

#include "base/error.h"
#include "formats/google/typed_config.h"
#include "formats/readers.h"
#include "formats/scalars.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

bool has(const pb::Message& message, const Field& field) {
  const pb::Reflection& reflection = *message.GetReflection();
  return field.is_repeated() ? reflection.FieldSize(message, &field) > 0 : reflection.HasField(message, &field);
}

void copy_field(const pb::Message& from, pb::Message& to, const Field& field) {
  to.GetReflection()->ClearField(&to, &field);
  if (!has(from, field)) return;
  pb::FieldMask mask;
  mask.add_paths(field.name());
  pb::util::FieldMaskUtil::MergeMessageTo(from, mask, {}, &to);
}

// What tells an element of a map or a list from its neighbours, if anything does.
const Field* identity_field(const Field& list) {
  return list.is_map() ? list.message_type()->map_key() : list.message_type()->FindFieldByName("id");
}

std::string text_of(const pb::Message& message, const Field& field) {
  return message.GetReflection()->GetString(message, &field);
}

std::map<std::string, const pb::Message*> elements_by_identity(const pb::Message& message, const Field& list) {
  std::map<std::string, const pb::Message*> elements;
  for (int i = 0; i < message.GetReflection()->FieldSize(message, &list); ++i) {
    const pb::Message& element = message.GetReflection()->GetRepeatedMessage(message, &list, i);
    elements.emplace(text_of(element, *identity_field(list)), &element);
  }
  return elements;
}

void keep_hidden(const pb::Message& old, pb::Message& now, ApiVersion version);

void keep_untyped_settings(const pb::Message& old, pb::Message& now, const Field& config, ConfigLevel level) {
  const auto given = elements_by_identity(now, config);
  for (const auto& [key, pair] : elements_by_identity(old, config)) {
    if (!has_typed_form(key, level) && !given.contains(key))
      now.GetReflection()->AddMessage(&now, &config)->CopyFrom(*pair);
  }
}

// For a field that the version shows.
void keep_hidden_within(const pb::Message& old, pb::Message& now, const Field& field, ApiVersion version) {
  if (is_scalar(field) || !has(old, field) || version == ApiVersion::kAll) return;
  const pb::Reflection& reflection = *now.GetReflection();
  if (const auto level = config_level(field)) return keep_untyped_settings(old, now, field, *level);
  if (!field.is_repeated()) {
    const bool given = has(now, field);
    if (!given && field.real_containing_oneof() != nullptr) return;
    pb::Message& inner = *reflection.MutableMessage(&now, &field);
    keep_hidden(reflection.GetMessage(old, &field), inner, version);
    if (!given && inner.ByteSizeLong() == 0) reflection.ClearField(&now, &field);
  } else if (const Field* identity = identity_field(field)) {
    const auto before = elements_by_identity(old, field);
    for (int i = 0; i < reflection.FieldSize(now, &field); ++i) {
      pb::Message& element = *reflection.MutableRepeatedMessage(&now, &field, i);
      if (const auto was = before.find(text_of(element, *identity)); was != before.end())
        keep_hidden(*was->second, element, version);
    }
  }
}

void keep_hidden(const pb::Message& old, pb::Message& now, ApiVersion version) {
  std::vector<const Field*> fields;
  old.GetReflection()->ListFields(old, &fields);
  for (const Field* field : fields) {
    const pb::OneofDescriptor* choice = field->real_containing_oneof();
    if (is_shown(old, *field, version)) {
      keep_hidden_within(old, now, *field, version);
    } else if (choice != nullptr ? !now.GetReflection()->HasOneof(now, choice) : !has(now, *field)) {
      copy_field(old, now, *field);
    }
  }
}

void copy_map_entry(const pb::Message& body, pb::Message& result, const Field& map, const std::string& key) {
  const pb::Reflection& reflection = *result.GetReflection();
  for (int i = reflection.FieldSize(result, &map) - 1; i >= 0; --i) {
    if (text_of(reflection.GetRepeatedMessage(result, &map, i), *identity_field(map)) != key) continue;
    reflection.SwapElements(&result, &map, i, reflection.FieldSize(result, &map) - 1);
    reflection.RemoveLast(&result, &map);
  }
  const auto given = elements_by_identity(body, map);
  if (given.contains(key)) reflection.AddMessage(&result, &map)->CopyFrom(*given.at(key));
}

void apply_path(std::span<const std::string> path, const pb::Message& stored, const pb::Message& body,
                pb::Message& result, ApiVersion version) {
  const pb::Reflection& reflection = *result.GetReflection();
  const Field& field = require_field(*result.GetDescriptor(), path.front());
  if (!is_shown(stored, field, version)) version = ApiVersion::kAll;
  if (path.size() == 1) {
    copy_field(body, result, field);
  } else if (field.is_map() && path.size() == 2 && !config_level(field)) {
    copy_map_entry(body, result, field, replace_all(path[1], "`", ""));
  } else if (is_scalar(field) || field.is_repeated()) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} is replaced whole; end the path there", field.json_name()));
  } else {
    const bool wanted = has(result, field) || has(body, field);
    apply_path(path.subspan(1), reflection.GetMessage(stored, &field), reflection.GetMessage(body, &field),
               *reflection.MutableMessage(&result, &field), version);
    if (!wanted) reflection.ClearField(&result, &field);
    return;
  }
  keep_hidden_within(stored, result, field, version);
}

}  // namespace

model::Cluster patched(const model::Cluster& stored, const model::Cluster& body, std::string_view mask,
                       ApiVersion version) {
  constexpr size_t kMostPaths = 100;
  const Strings paths = split_nonempty(replace_all(mask, " ", ""), ',');
  if (paths.empty() || paths.size() > kMostPaths || std::ranges::count(paths, "*") > 0) {
    throw Error(ErrorKind::kInvalid, fmt::format("updateMask must name 1 to {} fields, such as "
                                                 "orchestrator.slurm.nodeSets; * is not allowed",
                                                 kMostPaths));
  }
  model::Cluster before = stored;
  model::Cluster given = body;
  move_partition_rules_to_config(before);
  move_partition_rules_to_config(given);
  model::Cluster result = before;
  for (const std::string& path : paths) {
    try {
      apply_path(split(path, '.'), before, given, result, version);
    } catch (const Error& error) {
      throw Error(ErrorKind::kInvalid, fmt::format("updateMask path {}: {}", quote(path), error.what()));
    }
  }
  move_partition_rules_to_fields(result);
  drop_output_only(result);
  result.set_name(stored.name());
  return result;
}

}  // namespace hostler
