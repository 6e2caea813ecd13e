#pragma once

#include <string>
#include <string_view>

namespace hostler {

// From the kernel's secure source; twice as many characters as bytes.
std::string random_hex(size_t bytes);
// Sixteen characters of a SHA-256, to tell whether something has changed.
std::string fingerprint(std::string_view data);

}  // namespace hostler
