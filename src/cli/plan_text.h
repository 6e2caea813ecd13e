#pragma once

#include <string>

#include "proto/api.pb.h"

namespace hostler::cli {

std::string plan_text(const api::Plan& plan);

// One line, without its end. A reader's note may be a warning.
std::string note_text(const std::string& note);

// The end of a plan's first line. Empty in the default project.
std::string scope_text(const std::string& project, const std::string& location);

}  // namespace hostler::cli
