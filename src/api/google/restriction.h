#pragma once

#include "api/google/filter.h"
#include "base/text.h"

namespace hostler::api {

// One "FIELD COMPARATOR VALUE" of a filter. It holds if any value at the path fits; != is the opposite of =.
Filter make_restriction(const google::protobuf::Descriptor& type, const Strings& path, std::string_view comparator,
                        const std::string& value);

}  // namespace hostler::api
