#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/files.h"
#include "formats/blueprint/expression/syntax.h"
#include "formats/blueprint/value.h"

namespace hostler::blueprint {

// Bounds the time and the memory of all of a blueprint's expressions together.
class Budget {
 public:
  static constexpr int64_t kMostSteps = 2'000'000;

  explicit Budget(int64_t steps = kMostSteps) : left_(steps) {}

  // These throw Unevaluable. A value costs a step for each of its parts and for each 32 bytes.
  void spend(size_t steps);
  void spend_on(const Value& value);
  bool spent() const { return left_ < 0; }

 private:
  int64_t left_;
};

// What an expression can reach.
struct Context {
  std::function<Value(const std::string& module, const std::string& name)> resolve;
  Budget& budget;
  // Where relative paths start. Without one, the functions that read files fail.
  fs::path folder;
  bool in_template = false;
};

// A fault is thrown as ExpressionError.
Value evaluate(const Expression& expression, const Context& context);
// For templatefile(): it leaves the errors' kinds as they are.
Value evaluate_with(const Expression& expression, const Context& context, const Object& locals);

// Pieces of text put together, which may hold references.
class TextBuilder {
 public:
  void add(const Value& piece);
  Value finish();

 private:
  std::string text_;
  std::string awaits_;
};

}  // namespace hostler::blueprint
