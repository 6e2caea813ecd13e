#pragma once

#include <string>

#include "proto/api.pb.h"

namespace hostler::cli {

std::string plan_text(const api::Plan& plan);

}  // namespace hostler::cli
