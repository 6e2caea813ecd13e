#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace hostler {
namespace {

// Debian's Abseil has a string_view of its own.
absl::string_view view(std::string_view text) { return {text.data(), text.size()}; }

// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(view(text));
  return {trimmed.data(), trimmed.size()};
}

std::string lower(std::string_view text) { return absl::AsciiStrToLower(view(text)); }

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(view(text), {{view(from), view(to)}});
}

Strings split(std::string_view text, char separator) { return absl::StrSplit(view(text), separator); }

Strings split_nonempty(std::string_view text, char separator) {
  return absl::StrSplit(view(text), separator, absl::SkipEmpty());
}

std::optional<int64_t> parse_int(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string last_lines(std::string_view text, size_t count) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  size_t start = text.size();
  while (start > 0 && (text[start - 1] != '\n' || count-- > 1)) --start;
  return std::string(text.substr(start));
}

std::string indent(std::string_view text, std::string_view margin) {
  return std::string(margin) + replace_all(text, "\n", fmt::format("\n{}", margin));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t valid = google::protobuf::internal::UTF8SpnStructurallyValid({text.data(), text.size()});
    result += text.substr(0, valid);
    if (valid < text.size()) result += '?';
    text.remove_prefix(std::min(valid + 1, text.size()));
  }
  std::erase_if(result, [](char c) { return absl::ascii_iscntrl(c) && c != '\n' && c != '\t'; });
  return result;
}

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 80;
  const std::string escaped = absl::StrReplaceAll(view(text.substr(0, kLongest)),
                                                  {{"\n", "\\n"}, {"\r", "\\r"}, {"\t", "\\t"}, {"\"", "\\\""}});
  return fmt::format("\"{}{}\"", printable(escaped), text.size() > kLongest ? "..." : "");
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-./:@,+").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> closest(std::string_view word, const Strings& candidates) {
  constexpr size_t kLongestWord = 100;
  if (word.size() > kLongestWord) return std::nullopt;
  const std::string wanted = lower(word);
  std::optional<std::string> best;
  size_t bound = std::max<size_t>(1, word.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= word.size() + bound) continue;
    const size_t distance = edit_distance(wanted, lower(candidate));
    if (distance < bound) {
      bound = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace hostler
