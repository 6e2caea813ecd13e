#include "formats/blueprint/expression/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace hostler::blueprint {
namespace {

struct Operator {
  std::string_view token;
  int strength;
};

// A token comes before those that it starts with.
constexpr std::array<Operator, 13> kOperators{{{"||", 1},
                                               {"&&", 2},
                                               {"==", 3},
                                               {"!=", 3},
                                               {"<=", 4},
                                               {">=", 4},
                                               {"<", 4},
                                               {">", 4},
                                               {"+", 5},
                                               {"-", 5},
                                               {"*", 6},
                                               {"/", 6},
                                               {"%", 6}}};

constexpr const char* kTooDeep = "the expression is nested more than 200 levels deep";

}  // namespace

Parser::Parser(std::string_view text, Dialect dialect, const Strings& names) : scanner_(text), dialect_(dialect) {
  for (const std::string& name : names) ++locals_[name];
}

Parser::Descent::Descent(Parser& parser) : parser_(parser) {
  if (parser_.depth_ == kMostExpressionLevels) parser_.scanner_.fail(kTooDeep);
  ++parser_.depth_;
}

Expression Parser::node(Kind kind, std::string name, std::vector<Expression> parts) {
  Expression made{.kind = kind, .name = std::move(name), .parts = std::move(parts), .line = scanner_.line()};
  for (const Expression& part : made.parts) made.levels = std::max(made.levels, part.levels + 1);
  if (made.levels > kMostExpressionLevels) scanner_.fail(kTooDeep);
  if (++nodes_ > kMostExpressionParts) scanner_.fail("the expressions of one string have more than 100,000 parts");
  return made;
}

Expression Parser::literal(Value value) {
  Expression made = branch(Kind::kLiteral, "");
  made.literal = std::move(value);
  return made;
}

Expression Parser::whole_expression() {
  Expression whole = expression();
  scanner_.skip_space();
  if (!scanner_.rest().empty()) scanner_.expected("an operator or the end");
  return whole;
}

Expression Parser::expression() {
  const Descent descent(*this);
  Expression condition = binary(1);
  if (!scanner_.takes("?")) return condition;
  Expression if_true = expression();
  scanner_.expect(":");
  Expression if_false = expression();
  return branch(Kind::kConditional, "", std::move(condition), std::move(if_true), std::move(if_false));
}

Expression Parser::binary(int weakest) {
  Expression left = unary();
  while (true) {
    scanner_.skip_space();
    const auto* const next =
        std::ranges::find_if(kOperators, [&](const Operator& one) { return scanner_.rest().starts_with(one.token); });
    if (next == kOperators.end() || next->strength < weakest) return left;
    scanner_.advance(next->token.size());
    Expression right = binary(next->strength + 1);
    left = branch(Kind::kBinary, std::string(next->token), std::move(left), std::move(right));
  }
}

Expression Parser::unary() {
  if (!scanner_.sees("-") && !scanner_.sees("!")) return suffixes(primary(), false);
  const Descent descent(*this);
  std::string token(scanner_.advance(1));
  return branch(Kind::kUnary, std::move(token), unary());
}

// `[*]` applies all that follows to each item, and `.*` only the attributes.
Expression Parser::suffixes(Expression subject, bool attributes_only) {
  const auto splat = [&](bool only_attributes) {
    const Descent descent(*this);
    Expression each = suffixes(branch(Kind::kLocal, "*"), only_attributes);
    subject = branch(Kind::kSplat, "*", std::move(subject), std::move(each));
  };
  const auto index = [&](Expression key) { subject = branch(Kind::kIndex, "", std::move(subject), std::move(key)); };
  while (true) {
    if (!scanner_.sees("...") && scanner_.takes(".")) {
      if (scanner_.takes("*")) {
        splat(true);
      } else {
        index(literal(scanner_.sees_digit() ? scanner_.whole_number() : scanner_.identifier("an attribute's name")));
      }
    } else if (!attributes_only && scanner_.takes("[")) {
      if (scanner_.takes("*")) {
        scanner_.expect("]");
        splat(false);
      } else {
        index(expression());
        scanner_.expect("]");
      }
    } else {
      return subject;
    }
  }
}

Expression Parser::primary() {
  if (scanner_.sees_digit()) return literal(scanner_.number());
  if (scanner_.takes("\"")) return quoted_text();
  if (scanner_.takes("[")) return scanner_.takes_word("for") ? comprehension(Kind::kForList) : list();
  if (scanner_.takes("{")) return scanner_.takes_word("for") ? comprehension(Kind::kForObject) : object();
  if (scanner_.takes("(")) {
    Expression inner = expression();
    scanner_.expect(")");
    return inner;
  }
  if (scanner_.sees("'")) scanner_.fail("text goes in double quotes");
  if (scanner_.sees("$(")) scanner_.fail("inside an expression, a reference needs no $(...) of its own");
  return named();
}

Expression Parser::named() {
  std::string name = scanner_.identifier("a value");
  if (scanner_.takes("(")) return call(std::move(name));
  if (name == "true" || name == "false") return literal(name == "true");
  if (name == "null") return literal({});
  if (locals_[name] > 0) return branch(Kind::kLocal, std::move(name));
  return reference(std::move(name));
}

Expression Parser::reference(std::string root) {
  if (dialect_ == Dialect::kTemplate) scanner_.fail(quote(root) + " is not among the template's variables");
  if (dialect_ == Dialect::kTerraform) {
    if (root != "var" && root != "module") scanner_.fail("in ((...)) a reference is var.NAME or module.ID.OUTPUT");
    root = root == "var" ? std::string(kVariables) : attribute("module.ID.OUTPUT");
  }
  Expression made =
      branch(Kind::kReference,
             attribute(dialect_ == Dialect::kBlueprint ? "vars.NAME or ID.OUTPUT" : "var.NAME or module.ID.OUTPUT"));
  made.module = std::move(root);
  return made;
}

std::string Parser::attribute(const std::string& example) {
  if (scanner_.takes(".")) return scanner_.identifier("a name");
  if (scanner_.takes("[")) {
    const Expression key = expression();
    scanner_.expect("]");
    if (key.literal.is(Value::Type::kString)) return key.literal.text();
  }
  scanner_.fail("a reference is written " + example);
}

Expression Parser::call(std::string name) {
  std::vector<Expression> arguments;
  bool spread = false;
  while (!spread && !scanner_.sees(")")) {
    arguments.push_back(expression());
    spread = scanner_.takes("...");
    if (!scanner_.takes(",")) break;
  }
  if (!scanner_.takes(")")) scanner_.expected(R"x("," or ")")x");
  Expression made = node(Kind::kCall, std::move(name), std::move(arguments));
  made.spread = spread;
  return made;
}

Expression Parser::list() {
  std::vector<Expression> items;
  while (!scanner_.sees("]")) {
    items.push_back(expression());
    if (!scanner_.takes(",")) break;
  }
  if (!scanner_.takes("]")) scanner_.expected(R"("," or "]")");
  return node(Kind::kList, "", std::move(items));
}

Expression Parser::object() {
  std::vector<Expression> parts;
  while (!scanner_.takes("}")) {
    Scanner ahead = scanner_;
    const std::string word(ahead.advance(ahead.word().size()));
    if (!word.empty() && (ahead.sees(":") || (ahead.sees("=") && !ahead.sees("==")))) {
      scanner_ = ahead;
      parts.push_back(literal(word));
    } else {
      parts.push_back(expression());
    }
    if (!scanner_.takes("=") && !scanner_.takes(":")) scanner_.expected(R"("=" after a key)");
    parts.push_back(expression());
    // A line end parts two fields as a comma does, and YAML may have folded it into a space.
    scanner_.takes(",");
  }
  return node(Kind::kObject, "", std::move(parts));
}

Parser::Loop Parser::begin_loop() {
  Loop loop{.value = scanner_.identifier("a name after \"for\"")};
  if (scanner_.takes(",")) loop.key = std::exchange(loop.value, scanner_.identifier("a second name"));
  if (!scanner_.takes_word("in")) scanner_.expected("\"in\"");
  loop.collection = expression();
  ++locals_[loop.key];
  ++locals_[loop.value];
  return loop;
}

Expression Parser::end_loop(Kind kind, Loop loop, Expression condition, std::vector<Expression> results) {
  --locals_[loop.key];
  --locals_[loop.value];
  results.insert(results.begin(), std::move(condition));
  results.insert(results.begin(), std::move(loop.collection));
  Expression made = node(kind, std::move(loop.value), std::move(results));
  made.key_name = std::move(loop.key);
  return made;
}

Expression Parser::comprehension(Kind kind) {
  Loop loop = begin_loop();
  scanner_.expect(":");
  std::vector<Expression> results;
  results.push_back(expression());
  bool grouped = false;
  if (kind == Kind::kForObject) {
    scanner_.expect("=>");
    results.insert(results.begin(), expression());
    grouped = scanner_.takes("...");
  }
  Expression condition = scanner_.takes_word("if") ? expression() : literal(true);
  scanner_.expect(kind == Kind::kForObject ? "}" : "]");
  Expression made = end_loop(kind, std::move(loop), std::move(condition), std::move(results));
  made.spread = grouped;
  return made;
}

}  // namespace hostler::blueprint
