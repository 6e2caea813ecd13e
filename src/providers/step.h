#pragma once

#include <functional>
#include <string>

#include "base/text.h"

namespace hostler {

// Tells watchers what a step is doing. Throws kCancelled once the operation was overtaken or another step has failed.
using Report = std::function<void(const std::string& detail)>;

// Part of an operation, and safe to repeat. Steps that do not wait for each other run at the same time.
struct Step {
  std::string id;
  std::string title;
  // The ids of steps that come before it in the list. One that is not there is not waited for.
  Strings after;
  std::function<void(const Report&)> perform;
};

}  // namespace hostler
