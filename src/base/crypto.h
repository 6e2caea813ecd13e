#pragma once

#include <string>
#include <string_view>

namespace hostler {

// From the kernel's secure source; twice as many characters as bytes.
std::string random_hex(size_t bytes);
std::string sha256_hex(std::string_view data);

// Sixteen characters of a SHA-256, to tell whether something has changed.
std::string fingerprint(std::string_view data);
// 32 bytes that only a holder of the secret can compute, and that differ for each purpose.
std::string derive_secret(std::string_view secret, std::string_view purpose);

}  // namespace hostler
