#include "formats/blueprint/order.h"

#include <fmt/core.h>

namespace hostler::blueprint {
namespace {

struct Step {
  size_t index;
  size_t needs_seen = 0;
};

std::string describe_cycle(const std::vector<Dependent>& all, const std::vector<Step>& path, size_t start) {
  constexpr size_t kMostNamed = 10;
  const std::string last = shown(all[path.back().index].name);
  if (start + 1 == path.size()) return "a cycle: " + last + " refers to itself";
  Strings names{last};
  for (size_t i = start; i + 1 < path.size() && names.size() < kMostNamed; ++i)
    names.push_back(shown(all[path[i].index].name));
  if (path.size() - start > kMostNamed) names.emplace_back("...");
  return fmt::format("a cycle: {} -> {}; remove one of these references", join(names, " -> "), last);
}

}  // namespace

// Depth first, with a stack of its own: a chain can be as long as the file.
std::vector<size_t> dependency_order(const std::vector<Dependent>& all, Account& account) {
  constexpr size_t kUnseen = SIZE_MAX;
  constexpr size_t kDone = SIZE_MAX - 1;
  std::vector<size_t> depths(all.size(), kUnseen);
  std::vector<size_t> order;
  std::vector<Step> path;
  const auto enter = [&](size_t index) {
    depths[index] = path.size();
    path.push_back({index});
  };
  for (size_t first = 0; first < all.size(); ++first) {
    if (depths[first] == kUnseen) enter(first);
    while (!path.empty()) {
      Step& step = path.back();
      if (step.needs_seen == all[step.index].needs.size()) {
        depths[step.index] = kDone;
        order.push_back(step.index);
        path.pop_back();
        continue;
      }
      const Dependent::Need& need = all[step.index].needs[step.needs_seen++];
      if (depths[need.index] == kUnseen) {
        enter(need.index);
      } else if (depths[need.index] != kDone) {
        account.refuse(need.place, describe_cycle(all, path, depths[need.index]));
      }
    }
  }
  return order;
}

}  // namespace hostler::blueprint
