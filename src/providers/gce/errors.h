#pragma once

#include <optional>

#include "base/error.h"
#include "providers/gce/json.h"

// Google's errors as hostler's kinds, each with its remedy. A stock-out is kNoCapacity, a quota kQuota, a rate limit or
// a 5xx kTransient, and a resource that is in use or not ready kWrongState.
namespace hostler::gce {

Error error_of_reply(int status, const std::string& body);
// Of a finished operation, Compute Engine's or a long-running one. Absent if it succeeded.
std::optional<Error> error_of_operation(const Json& operation);
bool is_disabled_api(const Error& error);

}  // namespace hostler::gce
