#include "spec/hostlist.h"

#include <fmt/core.h>

#include "base/error.h"

namespace hostler {
namespace {

constexpr int64_t kMostNames = 100'000;

[[noreturn]] void refuse(std::string_view text) {
  throw Error(ErrorKind::kInvalid, fmt::format("{} is not a list of at most 100,000 host names", quote(text)));
}

void expand_entry(std::string_view entry, Strings& names) {
  const size_t open = entry.find('[');
  const size_t close = entry.find(']');
  if (open == std::string_view::npos && close == std::string_view::npos) {
    if (std::ssize(names) == kMostNames) refuse(entry);
    if (!entry.empty()) names.emplace_back(entry);
    return;
  }
  if (close < open || close == std::string_view::npos ||
      entry.find_first_of("[]", close + 1) != std::string_view::npos) {
    refuse(entry);
  }
  for (const std::string& range : split(entry.substr(open + 1, close - open - 1), ',')) {
    const Strings ends = split(range, '-');
    const auto first = parse_int(ends.front());
    const auto last = parse_int(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first || *last - *first >= kMostNames - std::ssize(names)) {
      refuse(entry);
    }
    for (int64_t offset = 0; offset <= *last - *first; ++offset) {
      names.push_back(fmt::format("{}{:0{}}{}", entry.substr(0, open), *first + offset, ends.front().size(),
                                  entry.substr(close + 1)));
    }
  }
}

struct NumberedName {
  std::string_view stem;
  std::optional<int64_t> number;
};

NumberedName take_apart(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  const bool padded = name.size() > digits + 1 && name[digits] == '0';
  return {name.substr(0, digits), padded ? std::nullopt : parse_int(name.substr(digits))};
}

}  // namespace

Strings expand_hostlist(std::string_view hostlist) {
  Strings names;
  size_t start = 0;
  bool in_brackets = false;
  for (size_t i = 0; i < hostlist.size(); ++i) {
    if (hostlist[i] == '[' || hostlist[i] == ']') in_brackets = hostlist[i] == '[';
    if (hostlist[i] != ',' || in_brackets) continue;
    expand_entry(hostlist.substr(start, i - start), names);
    start = i + 1;
  }
  expand_entry(hostlist.substr(start), names);
  return names;
}

std::string compress_hostlist(const Strings& names) {
  Strings entries;
  for (size_t first = 0, end = 0; first < names.size(); first = end) {
    const std::string_view stem = take_apart(names[first]).stem;
    std::vector<std::pair<int64_t, int64_t>> runs;
    for (end = first; end < names.size(); ++end) {
      const auto [other_stem, number] = take_apart(names[end]);
      if (other_stem != stem || !number) break;
      if (runs.empty() || runs.back().second != *number - 1) runs.emplace_back(*number, *number);
      runs.back().second = *number;
    }
    if (end <= first + 1) {
      entries.push_back(names[first]);
      end = first + 1;
      continue;
    }
    Strings ranges;
    for (const auto& [low, high] : runs) {
      ranges.push_back(low == high ? std::to_string(low) : fmt::format("{}-{}", low, high));
    }
    entries.push_back(fmt::format("{}[{}]", stem, join(ranges, ",")));
  }
  return join(entries, ",");
}

}  // namespace hostler
