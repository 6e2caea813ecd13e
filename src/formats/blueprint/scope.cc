#include "formats/blueprint/scope.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/blueprint/expression/functions.h"

namespace hostler::blueprint {
namespace {

using State = Outcome::State;

Outcome look_up(const std::map<std::string, Outcome>& outcomes, const std::string& name) {
  const auto found = outcomes.find(name);
  return found == outcomes.end() ? Outcome() : found->second;
}

bool has_malformed_part(const Formula& formula) {
  return formula.kind == Formula::Kind::kMalformed || std::ranges::any_of(formula.parts, has_malformed_part);
}

}  // namespace

Outcome Scope::variable(const std::string& name) const { return look_up(variables_, name); }
Outcome Scope::module(const std::string& id) const { return look_up(modules_, id); }

void Scope::check_variable(const Reference& reference) {
  account_.use_variable(reference.name);
  if (variables_.contains(reference.name)) return;
  const std::string advice = suggest_key(reference.name, variables_, account_);
  account_.refuse(reference.place,
                  "there is no variable " + quote(reference.name) +
                      (advice.empty() ? "; add it under vars, or give a deployment file with -d" : advice));
}

State Scope::state_of_needs(const Formula& formula) {
  State state = has_malformed_part(formula) ? State::kFaulty : State::kReady;
  walk(formula, [&](const Expression& expression, const Formula& holder) {
    if (expression.kind != Expression::Kind::kCall || std::ranges::binary_search(function_names(), expression.name))
      return;
    const auto likely = account_.wants_advice() ? closest(expression.name, function_names()) : std::nullopt;
    account_.unsupported(holder.place(expression.line),
                         fmt::format("hostler has no function {}{}", quote(expression.name),
                                     likely ? " (did you mean " + quote(*likely) + "?)" : ""));
    state = std::min(state, State::kLeftOut);
  });
  for (const Reference& reference : references_of(formula)) {
    const bool is_variable = reference.module == kVariables;
    const State needed = (is_variable ? variable(reference.name) : module(reference.module)).state;
    if (needed == State::kLeftOut && state == State::kReady) {
      account_.leave_out(place_of(formula.origin, formula.field),
                         "it needs " + shown(is_variable ? "vars." + reference.name : reference.module));
    }
    state = std::min(state, needed);
  }
  return state;
}

Outcome Scope::work_out(const Formula& formula) {
  if (const State state = state_of_needs(formula); state != State::kReady) return {state};
  const std::optional<Value> value = compute(formula);
  return value ? Outcome{State::kReady, *value} : Outcome();
}

std::optional<Value> Scope::compute(const Formula& formula) {
  if (formula.kind == Formula::Kind::kConstant) return formula.constant.at(formula.origin);
  try {
    if (formula.expression) {
      const auto resolve = [&](const std::string& id, const std::string& name) {
        return id == kVariables ? variable(name).value : module(id).value[name];
      };
      const Value value = evaluate(*formula.expression, {resolve, budget_, folder_});
      // What is only passed on is still the work of whoever made it.
      const Expression* source = formula.expression.get();
      while (source->kind == Expression::Kind::kIndex) source = source->parts.data();
      const bool passed_on = value.origin() || source->kind == Expression::Kind::kReference;
      return passed_on ? value.through(formula.origin) : value.at(formula.origin);
    }
  } catch (const ExpressionError& error) {
    refuse(formula.place(error.line()), error.what());
    return std::nullopt;
  }
  List items;
  for (const Formula& part : formula.parts) {
    if (std::optional<Value> item = compute(part)) items.push_back(std::move(*item));
  }
  if (items.size() < formula.parts.size()) return std::nullopt;
  Object fields;
  for (size_t i = 0; i < formula.keys.size(); ++i) fields[formula.keys[i]] = items[i];
  try {
    return (formula.kind == Formula::Kind::kList ? Value(std::move(items)) : Value(std::move(fields)))
        .at(formula.origin);
  } catch (const Unevaluable& error) {
    refuse(formula.place(), error.what());
    return std::nullopt;
  }
}

void Scope::pay_for(const Value& value, const Place& place) {
  try {
    budget_.spend_on(value);
  } catch (const Unevaluable& error) {
    refuse(place, error.what());
  }
}

void Scope::refuse(const Place& place, const std::string& message) {
  account_.refuse(place, message);
  if (budget_.spent()) account_.sources().throw_if_faulty();
}

}  // namespace hostler::blueprint
