#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/message.h>

#include <string>
#include <string_view>

// Single values as people write them. A text that cannot be read is thrown as kInvalid, with advice.
namespace hostler {

// What all spellings of a key or an enum's name have in common: "machine_type" and "MachineType" are "machinetype".
std::string fold(std::string_view name);

// Under any spelling; null if there is none.
const google::protobuf::FieldDescriptor* find_field(const google::protobuf::Descriptor& type, std::string_view name);
// Throws with the likely spelling.
const google::protobuf::FieldDescriptor& require_field(const google::protobuf::Descriptor& type,
                                                       const std::string& name);

bool parse_bool(std::string_view text);

const google::protobuf::EnumValueDescriptor& parse_enum(std::string_view text,
                                                        const google::protobuf::EnumDescriptor& type);

google::protobuf::Duration parse_duration(std::string_view text);

// False for a message that is written as a mapping, which durations and times are not.
bool is_scalar(const google::protobuf::FieldDescriptor& field);

// Sets the field or, if it is a list, adds to it.
void store_scalar(const std::string& text, google::protobuf::Message& message,
                  const google::protobuf::FieldDescriptor& field);

}  // namespace hostler
