#pragma once

#include <optional>
#include <vector>

#include "formats/blueprint/links.h"

namespace hostler::blueprint {

// A module that hostler has a reader for, with each input's value.
struct WiredModule {
  // Nothing if one of its inputs is faulty.
  std::optional<Module> module;
  // It goes without something that is left out.
  bool incomplete = false;
  // The `use` entries that give it nothing.
  std::vector<Word> idle_uses;
};

// An input's value is from the first of: `settings`, `use`, the variable of its name, the module's id.
WiredModule wire(const LinkedModule& linked, const std::string& group, const Links& links, Scope& scope,
                 Account& account);

}  // namespace hostler::blueprint
