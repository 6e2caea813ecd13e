#include "providers/gce/marks.h"

#include <fmt/core.h>

#include "base/text.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

constexpr std::string_view kOpening = "[hostler ";

// A mark becomes a record's name and a folder's, and anyone in the project can write one.
std::optional<Mark> if_sound(Mark mark) {
  if (!is_label(mark.cluster) || !is_word(mark.uid, "") || mark.uid.size() > kLongestLabel) return std::nullopt;
  return mark;
}

}  // namespace

std::optional<Mark> Mark::on(const Json& resource) {
  const Json& labels = resource["labels"];
  if (labels.has(kUidLabel)) return if_sound({labels[kClusterLabel].text(), labels[kUidLabel].text()});
  std::string_view text = resource["description"].text();
  const size_t start = text.rfind(kOpening);
  if (start == std::string_view::npos || !text.ends_with(']')) return std::nullopt;
  text.remove_suffix(1);
  const Strings words = split(text.substr(start + kOpening.size()), ' ');
  return words.size() == 2 ? if_sound({words[0], words[1]}) : std::nullopt;
}

bool Mark::is_on(const Json& resource) const { return on(resource) == *this; }

Json Mark::labels(std::string_view role, Json given) const {
  given.at(kClusterLabel) = cluster;
  given.at(kUidLabel) = uid;
  given.at(kRoleLabel) = role;
  return given;
}

std::string Mark::description(std::string_view text) const {
  return fmt::format("{}{}{}{} {}]", text, text.empty() ? "" : " ", kOpening, cluster, uid);
}

std::string Mark::filter() const { return fmt::format("labels.{}={}", kUidLabel, uid); }

}  // namespace hostler::gce
