#include "formats/blueprint/expression/evaluate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "formats/blueprint/expression/functions.h"

namespace hostler::blueprint {
namespace {

using Kind = Expression::Kind;
using Type = Value::Type;

Value element(const Value& collection, const Value& key) {
  if (collection.is(Type::kList)) {
    const int64_t index = key.integer();
    const List& items = collection.items();
    if (index >= 0 && index < std::ssize(items)) return items[index];
    fail(fmt::format("index {} is outside a list of {}", index, counted(std::ssize(items), "item")));
  }
  if (!collection.is(Type::kObject)) fail(fmt::format("{} has no part {}", describe(collection), describe(key)));
  const Object& fields = collection.fields();
  if (const auto found = fields.find(key.known_text()); found != fields.end()) return found->second;
  constexpr size_t kMostCompared = 100;
  Strings names;
  for (auto field = fields.begin(); field != fields.end() && names.size() < kMostCompared; ++field) {
    names.push_back(shown(field->first));
  }
  fail(fmt::format("the mapping has no key {}{}", describe(key), suggestion(key.text(), names)));
}

Value calculate(const std::string& sign, double left, double right) {
  if (sign == "+") return left + right;
  if (sign == "-") return left - right;
  if (sign == "*") return left * right;
  if (sign == "<") return left < right;
  if (sign == ">") return left > right;
  if (sign == "<=") return left <= right;
  if (sign == ">=") return left >= right;
  if (right == 0) fail("division by zero");
  return sign == "/" ? left / right : std::fmod(left, right);
}

class Evaluator {
 public:
  Evaluator(const Context& context, const Object& outer) : context_(context), outer_(outer) {}

  int line() const { return line_; }

  Value value(const Expression& expression) {
    line_ = expression.line;
    context_.budget.spend(1);
    const std::vector<Expression>& parts = expression.parts;
    switch (expression.kind) {
      case Kind::kLiteral:
        return expression.literal;
      case Kind::kReference:
        return context_.resolve(expression.module, expression.name);
      case Kind::kLocal:
        return local(expression.name);
      case Kind::kTemplate:
        return text(parts);
      case Kind::kList:
        return values(parts);
      case Kind::kObject:
        return object(values(parts));
      case Kind::kIndex: {
        const Value collection = value(parts[0]);
        return element(collection, paid(value(parts[1])));
      }
      case Kind::kSplat:
        return splat(expression);
      case Kind::kCall:
        return call(expression);
      case Kind::kUnary:
        return expression.name == "!" ? Value(!holds(parts[0])) : Value(-paid(value(parts[0])).number());
      case Kind::kBinary:
        return binary(expression.name, parts[0], parts[1]);
      case Kind::kConditional:
        return value(parts[holds(parts[0]) ? 1 : 2]);
      case Kind::kForList:
      case Kind::kForObject:
      case Kind::kForText:
        break;
    }
    return comprehension(expression);
  }

 private:
  Value paid(Value value) const {
    context_.budget.spend_on(value);
    return value;
  }

  bool holds(const Expression& condition) { return paid(value(condition)).flag(); }

  Value local(const std::string& name) const {
    const auto found =
        std::find_if(locals_.rbegin(), locals_.rend(), [&](const auto& one) { return one.first == name; });
    return found == locals_.rend() ? outer_.at(name) : found->second;
  }

  List values(const std::vector<Expression>& expressions) {
    List results;
    for (const Expression& expression : expressions) results.push_back(value(expression));
    return results;
  }

  Value text(const std::vector<Expression>& pieces) {
    TextBuilder builder;
    for (const Expression& piece : pieces) builder.add(paid(value(piece)));
    return builder.finish();
  }

  Value object(const List& keys_and_values) const {
    Object fields;
    for (size_t i = 0; i < keys_and_values.size(); i += 2) {
      fields[paid(keys_and_values[i]).known_text()] = keys_and_values[i + 1];
    }
    return fields;
  }

  Value splat(const Expression& expression) {
    const Value subject = value(expression.parts[0]);
    List results;
    if (subject.is_null()) return results;
    const Value all = subject.is(Type::kList) ? subject : Value(List(1, subject));
    for (const Value& item : all.items()) {
      locals_.emplace_back(expression.name, item);
      results.push_back(value(expression.parts[1]));
      locals_.pop_back();
    }
    return results;
  }

  Value binary(const std::string& sign, const Expression& first, const Expression& second) {
    if (sign == "&&") return holds(first) && holds(second);
    if (sign == "||") return holds(first) || holds(second);
    const Value left = paid(value(first));
    const Value right = paid(value(second));
    if (sign != "==" && sign != "!=") {
      const double number = left.number();
      return calculate(sign, number, right.number());
    }
    // Whatever a reference turns out to be, it is text.
    if (left.type() == right.type()) require_known({left, right});
    return (left == right) == (sign == "==");
  }

  // Nothing if it fails in a way that try() and can() may hide.
  std::optional<Value> attempt(const Expression& expression) {
    // Throwing is slow.
    constexpr size_t kStepsOfAFailure = 200;
    const auto bound = std::ssize(locals_);
    try {
      return value(expression);
    } catch (const Unevaluable&) {
      throw;
    } catch (const Error&) {
      locals_.erase(locals_.begin() + bound, locals_.end());
      context_.budget.spend(kStepsOfAFailure);
      return std::nullopt;
    }
  }

  Value call(const Expression& expression) {
    const std::vector<Expression>& parts = expression.parts;
    if (expression.name == "can" || expression.name == "try") {
      if (parts.empty() || expression.spread || (expression.name == "can" && parts.size() > 1)) {
        fail("can() takes one expression, and try() one or more");
      }
      if (expression.name == "can") return attempt(parts[0]).has_value();
      for (size_t i = 0; i + 1 < parts.size(); ++i) {
        if (std::optional<Value> result = attempt(parts[i])) return *result;
      }
      return value(parts.back());
    }
    List arguments = values(parts);
    for (const Value& argument : arguments) context_.budget.spend_on(argument);
    if (expression.spread) {
      const Value last = arguments.back();
      arguments.pop_back();
      arguments.insert(arguments.end(), last.items().begin(), last.items().end());
    }
    return paid(call_function(expression.name, arguments, context_));
  }

  // Calls `body` for each item that passes the condition, with the loop's names bound.
  void loop(const Expression& expression, const std::function<void()>& body) {
    const auto visit = [&](const Value& key, const Value& item) {
      locals_.emplace_back(expression.key_name, paid(key));
      locals_.emplace_back(expression.name, item);
      if (holds(expression.parts[1])) body();
      locals_.resize(locals_.size() - 2);
    };
    const Value collection = value(expression.parts[0]);
    if (collection.is(Type::kObject)) {
      for (const auto& [key, field] : collection.fields()) visit(key, field);
      return;
    }
    int64_t index = 0;
    for (const Value& item : collection.items()) visit(index++, item);
  }

  Value comprehension(const Expression& expression) {
    const Expression& result = expression.parts[2];
    if (expression.kind == Kind::kForText) {
      TextBuilder builder;
      loop(expression, [&] { builder.add(paid(value(result))); });
      return builder.finish();
    }
    if (expression.kind == Kind::kForList) {
      List items;
      loop(expression, [&] { items.push_back(value(result)); });
      return items;
    }
    std::map<std::string, List> groups;
    loop(expression, [&] {
      const Value key = paid(value(expression.parts[3]));
      List& group = groups[key.known_text()];
      if (!group.empty() && !expression.spread) {
        fail(fmt::format("two items make the key {}; put ... after the value to group them", describe(key)));
      }
      group.push_back(value(result));
    });
    Object fields;
    for (auto& [key, group] : groups) fields[key] = expression.spread ? Value(std::move(group)) : group.front();
    return fields;
  }

  const Context& context_;
  const Object& outer_;
  // Innermost last.
  std::vector<std::pair<std::string_view, Value>> locals_;
  int line_ = 0;
};

}  // namespace

void Budget::spend(size_t steps) {
  left_ -= static_cast<int64_t>(steps);
  if (spent()) throw Unevaluable("the blueprint's expressions take more than 2,000,000 steps to work out");
}

void Budget::spend_on(const Value& value) {
  constexpr size_t kBytesInAStep = 32;
  spend(value.parts() + value.bytes() / kBytesInAStep);
}

void TextBuilder::add(const Value& piece) {
  check_size(text_.size() + piece.text().size());
  text_ += piece.text();
  if (awaits_.empty()) awaits_ = piece.awaits();
}

Value TextBuilder::finish() { return Value::deferred(std::move(text_), std::move(awaits_)); }

Value evaluate(const Expression& expression, const Context& context) {
  const Object none;
  Evaluator evaluator(context, none);
  try {
    return evaluator.value(expression);
  } catch (const Error& error) {
    throw ExpressionError(error.what(), evaluator.line());
  }
}

Value evaluate_with(const Expression& expression, const Context& context, const Object& locals) {
  return Evaluator(context, locals).value(expression);
}

}  // namespace hostler::blueprint
