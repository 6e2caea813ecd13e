#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <string_view>

namespace hostler::api {

using Filter = std::function<bool(const google::protobuf::Message&)>;

// A filter in the syntax of Google's AIP-160, for messages of the type. Empty for a blank text. Throws kInvalid.
Filter parse_filter(std::string_view text, const google::protobuf::Descriptor& type);

}  // namespace hostler::api
