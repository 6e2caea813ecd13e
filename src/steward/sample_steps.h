#pragma once

#include <array>
#include <optional>
#include <string>

#include "steward/node_plan.h"

namespace hostler::steward {

// For tests: such as "create", "fail: the cause" or Slurm's "DOWN". Empty for no step.
inline std::string in_words(const std::optional<NodeStep>& step) {
  constexpr std::array kNames{"create", "delete", "admit",  "join",   "fail",  "retry",
                              "",       "arrive", "refuse", "expire", "renew", "note resume"};
  if (!step) return "";
  const std::string name = step->slurm_state + kNames.at(static_cast<size_t>(step->kind));
  return step->reason.empty() ? name : name + ": " + step->reason;
}

}  // namespace hostler::steward
