#pragma once

#include <string>

#include "formats/blueprint/module.h"

namespace hostler::blueprint {

// What a module's `source` names.
struct ModuleSource {
  // The last element of its path.
  std::string name;
  // Null if hostler has no reader for it.
  const ModuleKind* kind = nullptr;
  // In git at some release, whose settings may not be today's.
  bool pinned = false;
  // A copy in a folder of the user's.
  bool local = false;
};

ModuleSource identify(const std::string& source, const std::vector<ModuleKind>& kinds);

// For a module of Slurm-GCP v4 or v5: what it is and what to change. Empty for any other.
std::string advice_on_old_module(const std::string& name);

}  // namespace hostler::blueprint
