#pragma once

#include <optional>

#include "base/process.h"
#include "proto/setup.pb.h"

namespace hostler::agent {

// Writes the runner's file, in `folder` unless its path is absolute. Returns what is then to be run, if anything.
std::optional<Command> stage_runner(const model::Runner& runner, const fs::path& folder);

}  // namespace hostler::agent
