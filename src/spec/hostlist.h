#pragma once

#include <string_view>

#include "base/text.h"

namespace hostler {

// "a[1-2,05],b" is a1, a2, a05 and b. Throws kInvalid on bad syntax or more than 100,000 names.
Strings expand_hostlist(std::string_view hostlist);

// The reverse, for names that end in numbers without leading zeros. Keeps their order.
std::string compress_hostlist(const Strings& names);

}  // namespace hostler
