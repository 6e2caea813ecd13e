#pragma once

#include <string>

#include "proto/steward.pb.h"

namespace hostler::director {

// "NAME failed: CAUSE", and below it the last lines of what failed.
std::string describe_failure(const rpc::Node& node);

// Whether it is a host that has had an agent, and no longer answers.
bool is_silent(const rpc::Node& node);
// What only someone at the host can mend: it is out of reach, or not the machine that it was. Empty if nothing.
std::string host_trouble(const rpc::Node& node);

}  // namespace hostler::director
