#include "formats/blueprint/formula.h"

#include <fmt/core.h>

#include <set>

#include "formats/blueprint/yaml_values.h"

namespace hostler::blueprint {
namespace {

// Every part repeats the names above it, so their length is bounded.
std::string extended(const std::string& field, const std::string& suffix) {
  constexpr size_t kLongestField = 200;
  return field.size() > kLongestField ? field : field + suffix;
}

void read_scalar(const Node& node, Formula& formula, Account& account) {
  formula.constant = scalar_value(node);
  if (!formula.constant.is(Value::Type::kString)) return;
  if (node.style == Node::Style::kLiteral && formula.origin.line != 0) formula.first_line = node.line + 1;
  try {
    Expression expression = parse_string(node.text);
    if (expression.kind == Expression::Kind::kLiteral) {
      formula.constant = expression.literal;
    } else {
      formula.kind = Formula::Kind::kExpression;
      formula.expression = std::make_shared<const Expression>(std::move(expression));
    }
  } catch (const ExpressionError& error) {
    formula.kind = Formula::Kind::kMalformed;
    account.refuse(formula.place(error.line()), error.what());
  }
}

}  // namespace

Place Formula::place(int lines) const {
  return place_of(first_line == 0 ? origin : on_line(origin, first_line + lines), field);
}

Formula read_formula(const Node& node, const Origin& origin, const std::string& field, Account& account) {
  Formula formula{.origin = origin, .field = field};
  if (node.kind == Node::Kind::kScalar) read_scalar(node, formula, account);
  if (node.kind == Node::Kind::kList) formula.kind = Formula::Kind::kList;
  if (node.kind == Node::Kind::kMapping) formula.kind = Formula::Kind::kObject;
  for (const NodePtr& item : node.items) {
    const std::string inner = extended(field, fmt::format("[{}]", formula.parts.size()));
    formula.parts.push_back(read_formula(*item, on_line(origin, item->line), inner, account));
  }
  std::set<std::string> keys;
  for (const Entry& entry : node.entries) {
    const std::string key(trim(entry.key));
    Formula part = read_formula(*entry.value, on_line(origin, entry.line), extended(field, "." + shown(key)), account);
    if (!keys.insert(key).second) {
      account.refuse(place_of(part.origin, part.field), "is given twice");
      continue;
    }
    if (key.find("$(") != std::string::npos) {
      account.refuse(place_of(part.origin, part.field),
                     "a key cannot hold an expression; build the whole mapping in one, as $({(vars.key) = 1})");
    }
    formula.keys.push_back(key);
    formula.parts.push_back(std::move(part));
  }
  return formula;
}

void walk(const Formula& formula, const std::function<void(const Expression&, const Formula&)>& visit) {
  if (formula.expression) walk(*formula.expression, [&](const Expression& inner) { visit(inner, formula); });
  for (const Formula& part : formula.parts) walk(part, visit);
}

std::vector<Reference> references_of(const Formula& formula) {
  std::vector<Reference> references;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  walk(formula, [&](const Expression& expression, const Formula& holder) {
    if (expression.kind == Expression::Kind::kReference && seen.emplace(expression.module, expression.name).second) {
      references.push_back({expression.module, expression.name, holder.place(expression.line)});
    }
  });
  return references;
}

}  // namespace hostler::blueprint
