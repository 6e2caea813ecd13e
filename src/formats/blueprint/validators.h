#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/blueprint/outline.h"
#include "formats/blueprint/scope.h"

namespace hostler::blueprint {

// gcluster's two validators that need no cloud. The others are accepted, and have no effect.
class Validators {
 public:
  Validators(const Outline& outline, const Flags& flags, Scope& scope, Account& account);

  void idle_use(const Word& used);
  // `all_read` is false if a module is left out, since nobody knows what variables that one takes by name.
  void check_variables(const std::map<std::string, Place>& given, bool all_read);

 private:
  void find(const std::string& validator, const Place& place, const std::string& finding, const std::string& advice,
            ValidationLevel usual = ValidationLevel::kError);

  // Absent where neither the flag nor the blueprint chooses.
  std::optional<ValidationLevel> level_;
  std::string blueprint_file_;
  std::set<std::string> skipped_;
  Account& account_;
};

// Counts the variables in what is not worked out, such as a backend's configuration, as used.
void check_variables_in(const Formula& formula, Scope& scope);

}  // namespace hostler::blueprint
