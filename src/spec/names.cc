#include "spec/names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace hostler {

bool is_word(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
  });
}

bool is_label(std::string_view text) {
  return is_word(text, "-") && absl::ascii_isalpha(text.front()) && text.back() != '-' &&
         std::ranges::none_of(text, absl::ascii_isupper);
}

std::string_view last_name(std::string_view resource) { return resource.substr(resource.rfind('/') + 1); }

std::string_view zone_in(std::string_view resource) {
  constexpr std::string_view kCollection = "/zones/";
  const size_t found = resource.find(kCollection);
  if (found == std::string_view::npos) return {};
  resource.remove_prefix(found + kCollection.size());
  return resource.substr(0, resource.find('/'));
}

std::string_view region_of(std::string_view zone) {
  const size_t hyphen = zone.rfind('-');
  const bool is_zone = is_label(zone) && hyphen != std::string_view::npos && absl::ascii_isdigit(zone[hyphen - 1]);
  return is_zone ? zone.substr(0, hyphen) : std::string_view();
}

}  // namespace hostler
