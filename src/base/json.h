#pragma once

#include <google/protobuf/message.h>
#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <string_view>

// Messages as JSON between programs. Files that people write go through formats/ instead.
namespace hostler {

std::string to_json(const google::protobuf::Message& message);

enum class UnknownFields { kRefuse, kIgnore };
void parse_json(std::string_view json, google::protobuf::Message& message, UnknownFields unknown);

template <typename Message>
Message from_json(std::string_view json, UnknownFields unknown = UnknownFields::kRefuse) {
  Message message;
  parse_json(json, message, unknown);
  return message;
}

bool same_message(const google::protobuf::Message& a, const google::protobuf::Message& b);
google::protobuf::Timestamp timestamp_now();

}  // namespace hostler
