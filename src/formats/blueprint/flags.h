#pragma once

#include <optional>
#include <string>

#include "base/text.h"

namespace hostler::blueprint {

enum class ValidationLevel { kError, kWarning, kIgnore };

// In any letter case, or as the number that gcluster writes. Anything else is thrown as kInvalid.
ValidationLevel parse_validation_level(const std::string& text);

// gcluster's flags, which only a blueprint takes.
struct Flags {
  std::string deployment_file;
  // These five hold each use of their flag as it was typed: a list with commas.
  Strings vars;
  Strings backend_config;
  Strings skip_validators;
  Strings only;
  Strings skip;
  std::optional<ValidationLevel> validation_level;
  bool add_creator_label = false;
  bool overwrite = false;
  bool force = false;
  // The folder in which gcluster would write the deployment.
  std::string out;

  // The names of those that are given.
  Strings given() const;
};

// The items of such lists. As in CSV, an item in double quotes may hold commas, and "" in it is one quote.
Strings list_items(const Strings& lists, const std::string& flag);

// Those of `groups` that --only or --skip leaves out. A name that is not among them is thrown as kInvalid.
Strings groups_left_out(const Flags& flags, const Strings& groups);

}  // namespace hostler::blueprint
