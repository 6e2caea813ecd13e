#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/blueprint/account.h"

namespace hostler::blueprint {

// A variable or a module, and those that it refers to.
struct Dependent {
  struct Need {
    size_t index;
    Place place;
  };

  std::string name;
  std::vector<Need> needs;
};

// All indices, each after those that it needs and otherwise in the given order. A cycle is reported where it closes.
std::vector<size_t> dependency_order(const std::vector<Dependent>& all, Account& account);

}  // namespace hostler::blueprint
