#pragma once

#include <cstddef>
#include <string_view>

// The alphabets of the names in a spec.
namespace hostler {

inline constexpr size_t kLongestLabel = 63;

// Not empty, and nothing but ASCII letters, digits and the given punctuation.
bool is_word(std::string_view text, std::string_view punctuation);
// An RFC 1034 label in lower case, whatever its length.
bool is_label(std::string_view text);

// What follows the last slash.
std::string_view last_name(std::string_view resource);
// The Z of ".../zones/Z/...", or nothing.
std::string_view zone_in(std::string_view resource);
// "us-central1" for "us-central1-a"; nothing for what is not a zone.
std::string_view region_of(std::string_view zone);

}  // namespace hostler
