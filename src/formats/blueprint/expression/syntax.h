#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/blueprint/value.h"

// The expressions of blueprints, which are those of Terraform's language, HCL.
namespace hostler::blueprint {

inline constexpr size_t kMostExpressionLevels = 200;
// In one string.
inline constexpr size_t kMostExpressionParts = 100'000;

// What a reference to a variable has in the place of a module's id.
inline constexpr std::string_view kVariables = "vars";

struct Expression {
  // With what `parts` holds.
  enum class Kind {
    kLiteral,
    kReference,    // To `name` of `module`.
    kLocal,        // A name that a `for`, a splat or a template's caller binds.
    kTemplate,     // The pieces of the text.
    kList,         // The items.
    kObject,       // Keys and values by turns.
    kIndex,        // A collection and a key; an attribute is one too.
    kSplat,        // A list, and what to take of each item.
    kCall,         // The arguments of the function `name`.
    kUnary,        // The operand of `name`.
    kBinary,       // The operands of `name`.
    kConditional,  // A condition and two results.
    kForList,      // A collection, a condition and an item.
    kForObject,    // A collection, a condition, a value and a key.
    kForText,      // A collection, a condition and a piece of text.
  };

  Kind kind = Kind::kLiteral;
  // For a `for`, the name of each value.
  std::string name;
  std::vector<Expression> parts;
  Value literal;
  std::string module;
  // The name of each key or index of a `for`.
  std::string key_name;
  // Followed by "...": a call's last argument, or the value of a `for` that groups by key.
  bool spread = false;
  // How many lines of its string come before it.
  int line = 0;
  size_t levels = 1;
};

class ExpressionError : public Error {
 public:
  ExpressionError(const std::string& message, int line) : Error(ErrorKind::kInvalid, message), line_(line) {}
  int line() const { return line_; }

 private:
  int line_;
};

// A string of a blueprint: text with $(...) in it, or ((...)) as a whole. These throw ExpressionError.
Expression parse_string(std::string_view text);
// A file for templatefile(), with ${...} and %{...}. It can refer to nothing but `names`.
Expression parse_template(std::string_view text, const Strings& names);

// Calls `visit` for the expression and for each one inside it.
template <typename Visit>
void walk(const Expression& expression, const Visit& visit) {
  visit(expression);
  for (const Expression& part : expression.parts) walk(part, visit);
}

}  // namespace hostler::blueprint
