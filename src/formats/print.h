#pragma once

#include <google/protobuf/message.h>

#include <string>

// Messages for people and their scripts: JSON's names and values, in a stable order, with a final line end.
namespace hostler {

std::string print_json(const google::protobuf::Message& message);
std::string print_yaml(const google::protobuf::Message& message);

}  // namespace hostler
