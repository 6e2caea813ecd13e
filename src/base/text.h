#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hostler {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Keeps empty fields.
Strings split(std::string_view text, char separator);
// Drops empty fields.
Strings split_nonempty(std::string_view text, char separator);

template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) joined += separator;
    joined += part;
    first = false;
  }
  return joined;
}

// A whole decimal number and nothing else.
std::optional<int64_t> parse_int(std::string_view text);

// Without a final line end.
std::string last_lines(std::string_view text, size_t count);
std::string indent(std::string_view text, std::string_view margin);
// Other programs' output as valid UTF-8 without control characters, but for tabs and line ends.
std::string printable(std::string_view text);
// Users' text in double quotes for a message: on one line, and cut when long.
std::string quote(std::string_view text);
// One word for a POSIX shell.
std::string shell_quote(std::string_view word);

// "1 node", "2 nodes".
std::string counted(int64_t count, std::string_view noun);
// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest(std::string_view word, const Strings& candidates);

}  // namespace hostler
