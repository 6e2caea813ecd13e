#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/error.h"

// Work that mostly waits, done 32 at a time. Each of these returns once all of it has ended.
namespace hostler {

using Tasks = std::vector<std::function<void()>>;

// Calls `work` with 0 to count - 1. Returns what each call threw.
std::vector<std::optional<Error>> attempt_each(size_t count, const std::function<void(size_t)>& work);
// These two throw the first failure.
void in_parallel(size_t count, const std::function<void(size_t)>& work);
void together(const Tasks& tasks);

}  // namespace hostler
