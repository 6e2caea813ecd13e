#pragma once

#include <string>

#include "proto/burn_in.pb.h"

namespace hostler::cli {

bool is_finding(const api::CheckedNode& node);

// A table in which nodes with the same verdict share a row, and then the partitions and the notes.
std::string check_text(const api::CheckReport& report);

}  // namespace hostler::cli
