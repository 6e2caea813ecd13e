#pragma once

#include <vector>

#include "director/store.h"
#include "proto/google_api.pb.h"

namespace hostler::api {

// Compute Engine's regions, and any other that one of the project's clusters is in. Sorted.
std::vector<google_api::Location> locations_of(const std::string& project, const director::Store& store);

}  // namespace hostler::api
