#pragma once

#include <google/protobuf/message.h>

#include <optional>
#include <string_view>

// What each version of Google's API shows of the one model.
namespace hostler {

// kAll is hostler's own view, with every field.
enum class ApiVersion { kV1, kBeta, kAlpha, kAll };

// "v1", "v1beta" and "v1alpha".
std::string_view version_name(ApiVersion version);
std::optional<ApiVersion> version_named(std::string_view name);

// Whether the version has the field, and the value that the message has there.
bool is_shown(const google::protobuf::Message& message, const google::protobuf::FieldDescriptor& field,
              ApiVersion version);

// Clears, at every depth, what the version does not show.
void hide_fields(google::protobuf::Message& message, ApiVersion version);

}  // namespace hostler
