#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/blueprint/outline.h"
#include "formats/blueprint/scope.h"
#include "formats/blueprint/sources.h"

namespace hostler::blueprint {

struct LinkedModule {
  const ModuleEntry* entry;
  ModuleSource source;
  // A fault in it has been reported, so its reader is not called.
  bool faulty = false;
  // Settings that are not worked out.
  std::set<const Formula*> passed_over;
};

// How a blueprint's modules refer to each other.
struct Links {
  // Each after those that it refers to.
  std::vector<LinkedModule> modules;
  // Those that hostler has a reader for, by id.
  std::map<std::string, const ModuleKind*> kinds;
  // By group, the other groups that its modules refer to.
  std::map<std::string, std::set<std::string>> needs;
};

// Reports all that is wrong with the modules before any value is known: sources, names of settings, and references.
Links link_modules(const Outline& outline, const std::vector<ModuleKind>& kinds, Scope& scope, Account& account);

// Lists or not.
Strings inputs_of(const ModuleKind& kind);
bool holds(const Strings& names, std::string_view name);

}  // namespace hostler::blueprint
