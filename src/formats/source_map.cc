#include "formats/source_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/text.h"

namespace hostler {
namespace {

constexpr size_t kMostShown = 50;

std::string dotted(const std::string& parent, const std::string& name) {
  return parent.empty() ? name : parent + "." + name;
}

std::string parent_of(const std::string& path) {
  const size_t last = path.find_last_of(".[");
  return last == std::string::npos ? "" : path.substr(0, last);
}

}  // namespace

Place Place::child(const std::string& name, const std::string& spelling, int child_line) const {
  return {dotted(path, name), dotted(field, spelling), child_line, file};
}

const Place* SourceMap::find(const std::string& path) const {
  const auto found = places_.find(path);
  return found == places_.end() ? nullptr : &found->second;
}

std::string SourceMap::locate(const Place& place, const std::string& message) const {
  std::string where = place.file;
  if (place.line != 0) where = fmt::format("{}:{}", where.empty() ? file_ : where, place.line);
  return fmt::format("{}{}{}", where.empty() ? "" : where + ": ", place.field.empty() ? "" : place.field + ": ",
                     message);
}

void SourceMap::complain(const Place& place, std::string message) {
  if (!place.remark.empty()) message += " (" + place.remark + ")";
  complaints_.push_back(
      {place.file == file_ ? "" : place.file, place.line, locate(place, message), {place.path, message}});
}

void SourceMap::fail(const Place& place, std::string message) {
  if (failed_.insert(place.path).second) complain(place, std::move(message));
}

void SourceMap::report(const Fault& fault) {
  const Place* nearest = nullptr;
  for (std::string path = fault.path;; path = parent_of(path)) {
    if (failed_.contains(path)) return;
    if (nearest == nullptr) nearest = find(path);
    if (path.empty()) break;
  }
  Place place = nearest != nullptr ? *nearest : Place{.line = 1};
  std::string missing = fault.path.substr(place.path.size());
  if (place.field.empty() && missing.starts_with('.')) missing.erase(0, 1);
  place.field += missing;
  place.path = fault.path;
  complain(place, fault.message);
}

bool SourceMap::wants_advice() const { return complaints_.size() < 4 * kMostShown; }

void SourceMap::throw_if_faulty() {
  if (complaints_.empty()) return;
  std::ranges::stable_sort(complaints_, {},
                           [](const Complaint& complaint) { return std::tie(complaint.file, complaint.line); });
  Strings lines;
  for (const Complaint& complaint : complaints_) {
    if (lines.size() == kMostShown) {
      lines.push_back(
          fmt::format("{}: and {}", file_, counted(std::ssize(complaints_) - std::ssize(lines), "more fault")));
      break;
    }
    lines.push_back(complaint.text);
  }
  std::vector<FaultyFile::Entry> entries;
  for (const Complaint& complaint : complaints_) entries.push_back({complaint.fault, complaint.line});
  throw FaultyFile(join(lines, "\n"), std::move(entries));
}

}  // namespace hostler
