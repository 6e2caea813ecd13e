#pragma once

#include <string>

namespace hostler {

// Of version 4, as a `requestId` is.
std::string random_uuid();

}  // namespace hostler
