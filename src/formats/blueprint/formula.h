#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/blueprint/account.h"
#include "formats/blueprint/expression/evaluate.h"
#include "formats/document.h"

namespace hostler::blueprint {

// A value as a blueprint writes it: YAML whose strings may hold expressions.
struct Formula {
  enum class Kind { kConstant, kExpression, kList, kObject, kMalformed };

  Kind kind = Kind::kConstant;
  Origin origin;
  std::string field;
  Value constant;
  std::shared_ptr<const Expression> expression;
  // The line on which a text that keeps its lines starts; 0 for any other.
  int first_line = 0;
  std::vector<Formula> parts;
  // For an object, one for each part.
  Strings keys;

  // `lines` into its text.
  Place place(int lines = 0) const;
};

// Faults go to the account.
Formula read_formula(const Node& node, const Origin& origin, const std::string& field, Account& account);

struct Reference {
  // kVariables, or a module's id.
  std::string module;
  std::string name;
  Place place;
};

// Calls `visit` for each expression, and for each one inside it.
void walk(const Formula& formula, const std::function<void(const Expression&, const Formula& holder)>& visit);
std::vector<Reference> references_of(const Formula& formula);

}  // namespace hostler::blueprint
