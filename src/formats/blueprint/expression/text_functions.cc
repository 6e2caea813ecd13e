#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <set>

#include "formats/blueprint/expression/functions.h"

namespace hostler::blueprint {
namespace {

using Groups = std::vector<re2::StringPiece>;

// In linear time, which string::find is not.
size_t locate(std::string_view text, std::string_view wanted, size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

List characters(const std::string& text) {
  const std::vector<size_t> offsets = character_offsets(text);
  check_size(0, offsets.size());
  List all;
  for (size_t i = 1; i < offsets.size(); ++i)
    all.emplace_back(text.substr(offsets[i - 1], offsets[i] - offsets[i - 1]));
  return all;
}

List split_at(const std::string& text, const std::string& separator, Budget& budget) {
  List pieces;
  if (separator.empty()) {
    pieces = characters(text);
  } else {
    size_t start = 0;
    for (size_t end = 0; (end = locate(text, separator, start)) != std::string::npos; start = end + separator.size()) {
      check_size(0, pieces.size());
      pieces.emplace_back(text.substr(start, end - start));
    }
    pieces.emplace_back(text.substr(start));
  }
  budget.spend(pieces.size());
  return pieces;
}

Value joined(const List& pieces, const Value& separator) {
  TextBuilder builder;
  for (const Value& piece : pieces) {
    if (&piece != pieces.data()) builder.add(separator);
    builder.add(piece);
  }
  return builder.finish();
}

Value join_lists(const Call& call) {
  List pieces;
  for (size_t i = 1; i < call.size(); ++i) pieces.insert(pieces.end(), call[i].items().begin(), call[i].items().end());
  return joined(pieces, call[0]);
}

// Terraform's regular expressions are RE2's, which take linear time for each match.
class Pattern {
 public:
  Pattern(const std::string& pattern, Budget& budget) : budget_(budget), compiled_(pattern, options()) {
    constexpr size_t kStepsToCompile = 100;
    budget_.spend(kStepsToCompile + std::max(0, compiled_.ProgramSize()) * 4);
    if (!compiled_.ok())
      throw Unevaluable(fmt::format("{} is no regular expression: {}", quote(pattern), quote(compiled_.error())));
  }

  // Until `found` returns false.
  void each_match(const std::string& text, const std::function<bool(const Groups&)>& found) const {
    constexpr size_t kWorkInAStep = 4096;
    Groups groups(1 + compiled_.NumberOfCapturingGroups());
    size_t last_end = std::string::npos;
    for (size_t from = 0; from <= text.size();) {
      budget_.spend(groups.size() + (text.size() - from) * compiled_.ProgramSize() / kWorkInAStep);
      if (!compiled_.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size())))
        return;
      const size_t end = groups[0].end() - text.data();
      if (end != last_end && !found(groups)) return;
      from = last_end = end;
      if (!groups[0].empty()) continue;
      do ++from;
      while (from < text.size() && (static_cast<unsigned char>(text[from]) & 0xC0U) == 0x80U);
    }
  }

  // Text without groups, a list with them, and a mapping if they have names.
  Value result(const Groups& groups) const {
    const auto value = [&](size_t index) {
      const Value group = groups[index].data() == nullptr ? Value() : Value(std::string(groups[index]));
      budget_.spend_on(group);
      return group;
    };
    if (groups.size() == 1) return value(0);
    Object named;
    for (const auto& [name, index] : compiled_.NamedCapturingGroups()) named[name] = value(index);
    if (!named.empty()) return named;
    List numbered;
    for (size_t i = 1; i < groups.size(); ++i) numbered.push_back(value(i));
    return numbered;
  }

  // With $1, ${1} or ${name} replaced by that group.
  void expand(const std::string& replacement, const Groups& groups, std::string& result) const {
    static const RE2 kPiece(R"((?s)(?:\$(\$)|\$(\w+)|\$\{(\w+)\}|(.[^$]*)))");
    re2::StringPiece rest = replacement;
    for (std::string dollar, bare, braced, text; RE2::Consume(&rest, kPiece, &dollar, &bare, &braced, &text);) {
      budget_.spend(4);
      result += dollar + text;
      const auto named = compiled_.NamedCapturingGroups().find(bare + braced);
      const int64_t index =
          named == compiled_.NamedCapturingGroups().end() ? parse_int(bare + braced).value_or(-1) : named->second;
      if (index >= 0 && index < std::ssize(groups)) result += std::string(groups[index]);
      check_size(result.size());
    }
  }

 private:
  static RE2::Options options() {
    constexpr int64_t kMostMemory = 256 * 1024;
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(kMostMemory);
    return options;
  }

  Budget& budget_;
  RE2 compiled_;
};

List matches(const Call& call, bool all) {
  const Pattern pattern(call.text(0), call.context.budget);
  List found;
  pattern.each_match(call.text(1), [&](const Groups& groups) {
    check_size(0, found.size());
    found.push_back(pattern.result(groups));
    return all;
  });
  return found;
}

Value regex(const Call& call) {
  const List found = matches(call, false);
  if (found.empty()) fail(fmt::format("{} does not match {}", describe(call[0]), describe(call[1])));
  return found.front();
}

Value replace(const Call& call) {
  const std::string& text = call.text(0);
  const std::string& wanted = call.text(1);
  const bool is_pattern = wanted.size() > 1 && wanted.starts_with('/') && wanted.ends_with('/');
  if (!is_pattern && !wanted.empty()) return joined(split_at(text, wanted, call.context.budget), call[2]);
  const Pattern pattern(is_pattern ? wanted.substr(1, wanted.size() - 2) : "", call.context.budget);
  std::string result;
  const char* done = text.data();
  pattern.each_match(text, [&](const Groups& groups) {
    result.append(done, groups[0].begin());
    done = groups[0].end();
    pattern.expand(call.text(2), groups, result);
    return true;
  });
  return result.append(done, text.data() + text.size());
}

Value substr(const Call& call) {
  const std::vector<size_t> offsets = character_offsets(call.text(0));
  const int64_t size = std::ssize(offsets) - 1;
  const int64_t offset = call[1].integer();
  const int64_t start = std::clamp<int64_t>(offset < 0 ? size + offset : offset, 0, size);
  const int64_t end = call[2].integer() < 0 ? size : std::min(size, start + call[2].integer());
  return call.text(0).substr(offsets[start], offsets[end] - offsets[start]);
}

Value trim_characters(const Call& call) {
  std::set<std::string> cut;
  for (const Value& character : split_at(call.text(1), "", call.context.budget)) cut.insert(character.text());
  List kept = split_at(call.text(0), "", call.context.budget);
  while (!kept.empty() && cut.contains(kept.back().text())) kept.pop_back();
  kept.erase(kept.begin(), std::ranges::find_if(kept, [&](const Value& one) { return !cut.contains(one.text()); }));
  return joined(kept, "");
}

Value trimprefix(const Call& call) {
  return call.text(0).substr(call.text(0).starts_with(call.text(1)) ? call.text(1).size() : 0);
}

Value trimsuffix(const Call& call) {
  const std::string& text = call.text(0);
  return text.substr(0, text.size() - (text.ends_with(call.text(1)) ? call.text(1).size() : 0));
}

Value capitalised(std::string text, bool whole_words) {
  bool in_word = false;
  for (char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (whole_words || !in_word) c = static_cast<char>(std::toupper(byte));
    in_word = std::isalnum(byte) != 0 || c == '_' || byte > 0x7F;
  }
  return text;
}

Value indent_lines(const Call& call) {
  const int64_t spaces = call[0].integer();
  if (spaces < 0) fail("the number of spaces must not be negative");
  check_size(spaces);
  const Value margin = "\n" + std::string(spaces, ' ');
  call.context.budget.spend_on(margin);
  return Value::deferred(joined(split_at(call[1].text(), "\n", call.context.budget), margin).text(), call[1].awaits());
}

Value chomp(const Call& call) {
  const std::string& text = call[0].text();
  return Value::deferred(text.substr(0, text.find_last_not_of("\r\n") + 1), call[0].awaits());
}

Value strrev(const Call& call) {
  List all = split_at(call.text(0), "", call.context.budget);
  std::ranges::reverse(all);
  return joined(all, "");
}

Value tostring(const Call& call) {
  return call[0].is_null() ? Value() : Value::deferred(call[0].text(), call[0].awaits());
}

}  // namespace

Functions text_functions() {
  return {
      {"chomp", 1, 1, chomp},
      {"endswith", 2, 2, [](const Call& call) -> Value { return call.text(0).ends_with(call.text(1)); }},
      {"indent", 2, 2, indent_lines},
      {"join", 2, kAnyNumber, join_lists},
      {"lower", 1, 1, [](const Call& call) -> Value { return lower(call.text(0)); }},
      {"regex", 2, 2, regex},
      {"regexall", 2, 2, [](const Call& call) -> Value { return matches(call, true); }},
      {"replace", 3, 3, replace},
      {"split", 2, 2,
       [](const Call& call) -> Value { return split_at(call.text(1), call.text(0), call.context.budget); }},
      {"startswith", 2, 2, [](const Call& call) -> Value { return call.text(0).starts_with(call.text(1)); }},
      {"strcontains", 2, 2,
       [](const Call& call) -> Value { return locate(call.text(0), call.text(1)) != std::string::npos; }},
      {"strrev", 1, 1, strrev},
      {"substr", 3, 3, substr},
      {"title", 1, 1, [](const Call& call) { return capitalised(call.text(0), false); }},
      {"tostring", 1, 1, tostring},
      {"trim", 2, 2, trim_characters},
      {"trimprefix", 2, 2, trimprefix},
      {"trimspace", 1, 1,
       [](const Call& call) { return Value::deferred(std::string(trim(call[0].text())), call[0].awaits()); }},
      {"trimsuffix", 2, 2, trimsuffix},
      {"upper", 1, 1, [](const Call& call) { return capitalised(call.text(0), true); }},
  };
}

}  // namespace hostler::blueprint
