#include "spec/google_checker.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "spec/checker.h"
#include "spec/names.h"

namespace hostler {
namespace {

std::string path_to(const std::string& path, std::string_view field) {
  return fmt::format("{}{}{}", path, path.empty() || field.empty() ? "" : ".", field);
}

bool fits(const std::string& part, const std::string& word) {
  return absl::ascii_isupper(word.front()) ? !part.empty() : part == word;
}

}  // namespace

GooglePart GooglePart::within(std::string_view field) const {
  return {faults_, location_, path_to(path_, field), subject_};
}

void GooglePart::fault(std::string_view field, std::string_view message) const {
  faults_.push_back({path_to(path_, field), fmt::format("{} {}", subject_, message)});
}

void GooglePart::required(std::string_view field, bool present, std::string_view example) const {
  if (!present) fault(field, fmt::format("must have {}, such as {}", field, example));
}

void GooglePart::id(std::string_view field, const std::string& id) const {
  if (is_label(id) && id.size() <= kLongestLabel) return;
  fault(field, fmt::format("must have an id of at most {} lowercase letters, digits and hyphens, with a letter first "
                           "and no hyphen last",
                           kLongestLabel));
}

void GooglePart::description(const std::string& text) const {
  constexpr int kLongest = 2048;
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
  if (const auto length = std::ranges::count_if(text, starts_character); length > kLongest) {
    fault("description", fmt::format("may have a description of at most {} characters, not {}", kLongest, length));
  }
}

void GooglePart::labels(const google::protobuf::Map<std::string, std::string>& labels) const {
  // Letters of other scripts are allowed too.
  const auto is_sound = [](const std::string& text) {
    const auto characters = std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; });
    return std::cmp_less_equal(characters, kLongestLabel) && std::ranges::all_of(text, [](unsigned char c) {
             return c >= 0x80 || std::islower(c) != 0 || std::isdigit(c) != 0 || c == '_' || c == '-';
           });
  };
  for (const std::string& key : keys_of(labels)) {
    if (is_sound(key) && is_sound(labels.at(key))) continue;
    fault("labels",
          fmt::format(
              "may have labels whose key and value are at most {1} lowercase letters, digits, _ and -, unlike {0}",
              quote(key), kLongestLabel));
  }
}

void GooglePart::zone(std::string_view field, std::string_view zone) const {
  if (zone.empty() || location_.empty() || region_of(zone) == location_) return;
  fault(field,
        fmt::format("must be in a zone of the cluster's region, such as {}-a, not in {}", location_, quote(zone)));
}

void GooglePart::required_zone(const std::string& zone) const {
  required("zone", !zone.empty(), fmt::format("{}-a", location_));
  this->zone("zone", zone);
}

void GooglePart::place(std::string_view field, std::string_view kind, std::string_view place) const {
  if (kind == "ZONE" || (kind == "LOCATION" && place != location_)) zone(field, place);
  if (kind == "REGION" && !location_.empty() && place != location_) {
    fault(field, fmt::format("must be in the cluster's region, {}, not in {}", location_, quote(place)));
  }
}

void GooglePart::name(std::string_view field, const std::string& name,
                      std::initializer_list<std::string_view> forms) const {
  if (name.empty()) return;
  const Strings parts = split(name, '/');
  for (const std::string_view form : forms) {
    const Strings words = split(form, '/');
    if (!std::ranges::equal(parts, words, fits)) continue;
    for (size_t i = 0; i < words.size(); ++i) place(field, words[i], parts[i]);
    return;
  }
  fault(field, fmt::format("must give {} as {}, not as {}", field, join(forms, " or "), quote(name)));
}

}  // namespace hostler
