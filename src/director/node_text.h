#pragma once

#include <string>

#include "proto/steward.pb.h"

namespace hostler::director {

// "NAME failed: CAUSE", and below it the last lines of what failed.
std::string describe_failure(const rpc::Node& node);

}  // namespace hostler::director
