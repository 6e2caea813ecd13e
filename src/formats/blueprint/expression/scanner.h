#pragma once

#include <string>
#include <string_view>

#include "formats/blueprint/value.h"

namespace hostler::blueprint {

// The tokens of an expression, read on demand: what a character means depends on the grammar around it.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  std::string_view rest() const { return text_.substr(position_); }
  int line() const { return line_; }
  // Returns what it passes.
  std::string_view advance(size_t count);
  // Inside $(...) a line end is a fault.
  void keep_to_one_line() { one_line_ = true; }
  // Where the text that messages quote starts.
  void mark_start() { start_ = position_; }

  // Comments too.
  void skip_space();
  // The others skip space first.
  bool sees(std::string_view token);
  bool takes(std::string_view token);
  void expect(std::string_view token);
  // The identifier that comes next, or nothing.
  std::string_view word();
  bool takes_word(std::string_view keyword);
  std::string identifier(std::string_view wanted);
  bool sees_digit();
  Value number();
  Value whole_number();
  // At a backslash inside quotes.
  std::string escape();

  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void expected(std::string_view wanted) const;

 private:
  size_t after_digits(size_t offset) const;
  Value take_number(size_t length);

  std::string_view text_;
  size_t position_ = 0;
  size_t start_ = 0;
  int line_ = 0;
  bool one_line_ = false;
};

}  // namespace hostler::blueprint
