#pragma once

#include <cstdint>
#include <string>

namespace hostler::cli {

// A local date, an RFC 3339 time or an age such as "7d", as Unix seconds. Throws kInvalid.
int64_t parse_moment(const std::string& text, int64_t now);

}  // namespace hostler::cli
