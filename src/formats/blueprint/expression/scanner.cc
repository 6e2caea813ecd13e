#include "formats/blueprint/expression/scanner.h"

#include <fmt/core.h>
#include <google/protobuf/stubs/strutil.h>

#include <algorithm>
#include <charconv>

#include "formats/blueprint/expression/syntax.h"

namespace hostler::blueprint {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '-'; }

std::string_view first_line(std::string_view text) {
  constexpr size_t kEnough = 400;
  text = text.substr(0, kEnough);
  return text.substr(0, text.find('\n'));
}

}  // namespace

std::string_view Scanner::advance(size_t count) {
  const std::string_view passed = rest().substr(0, count);
  position_ += passed.size();
  line_ += static_cast<int>(std::ranges::count(passed, '\n'));
  return passed;
}

void Scanner::skip_space() {
  while (true) {
    advance(rest().find_first_not_of(one_line_ ? " \t\r" : " \t\r\n"));
    if (!one_line_ && (rest().starts_with('#') || rest().starts_with("//"))) {
      advance(rest().find('\n'));
    } else if (rest().starts_with("/*")) {
      const size_t end = rest().find("*/", 2);
      if (end == std::string_view::npos) fail("a comment is never closed");
      advance(end + 2);
    } else {
      return;
    }
  }
}

bool Scanner::sees(std::string_view token) {
  skip_space();
  return rest().starts_with(token);
}

bool Scanner::takes(std::string_view token) {
  if (!sees(token)) return false;
  advance(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!takes(token)) expected(quote(token));
}

std::string_view Scanner::word() {
  skip_space();
  const std::string_view text = rest();
  if (text.empty() || !starts_word(text.front())) return {};
  return {text.begin(), std::ranges::find_if_not(text, continues_word)};
}

bool Scanner::takes_word(std::string_view keyword) { return word() == keyword && takes(keyword); }

std::string Scanner::identifier(std::string_view wanted) {
  if (word().empty()) expected(wanted);
  return std::string(advance(word().size()));
}

bool Scanner::sees_digit() {
  skip_space();
  return after_digits(0) > 0;
}

size_t Scanner::after_digits(size_t offset) const {
  while (offset < rest().size() && is_digit(rest()[offset])) ++offset;
  return offset;
}

Value Scanner::number() {
  const auto at = [&](size_t offset) { return offset < rest().size() ? rest()[offset] : '\0'; };
  size_t end = after_digits(0);
  if (at(end) == '.' && is_digit(at(end + 1))) end = after_digits(end + 1);
  if (at(end) == 'e' || at(end) == 'E') {
    const size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if (is_digit(at(exponent))) end = after_digits(exponent);
  }
  return take_number(end);
}

Value Scanner::whole_number() { return take_number(after_digits(0)); }

Value Scanner::take_number(size_t length) {
  const std::string_view digits = advance(length);
  double number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc()) fail("a number is out of range");
  return number;
}

std::string Scanner::escape() {
  constexpr std::string_view kLetters = "nrt\"\\";
  constexpr std::string_view kMeanings = "\n\r\t\"\\";
  const std::string_view letter = advance(2).substr(1);
  if (!letter.empty() && kLetters.find(letter) != std::string_view::npos) return {kMeanings[kLetters.find(letter)]};
  if (letter != "u" && letter != "U") fail(R"(a backslash in quotes is followed by n, r, t, ", \, uXXXX or UXXXXXXXX)");
  const size_t length = letter == "u" ? 4 : 8;
  const std::string_view digits = advance(length);
  uint32_t code = 0;
  const bool whole =
      digits.size() == length && std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end();
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (!whole || code == 0 || code > 0x10FFFF || surrogate) fail("an escape in quotes names no character");
  std::string bytes(4, '\0');
  bytes.resize(google::protobuf::EncodeAsUTF8Char(code, bytes.data()));
  return bytes;
}

void Scanner::fail(const std::string& message) const {
  throw ExpressionError(fmt::format("in {}: {}", quote(first_line(text_.substr(start_))), message), line_);
}

void Scanner::expected(std::string_view wanted) const {
  std::string found = quote(first_line(rest()));
  if (rest().empty()) found = "the end of the text";
  if (rest().starts_with('\n')) found = "the end of the line";
  fail(fmt::format("expected {}, found {}", wanted, found));
}

}  // namespace hostler::blueprint
