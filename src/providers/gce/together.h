#pragma once

#include <functional>
#include <vector>

namespace hostler::gce {

using Tasks = std::vector<std::function<void()>>;

// Runs them at the same time, 32 at most. Once all have ended, the first failure is thrown.
void together(const Tasks& tasks);

}  // namespace hostler::gce
