#pragma once

#include <string_view>

#include "formats/google/versions.h"
#include "proto/model.pb.h"

namespace hostler {

// The stored spec with each path of the mask, a list with commas, as the body has it. What the client's version does
// not show, it cannot have meant to clear: that stays, unless the body gives it or the mask names it.
model::Cluster patched(const model::Cluster& stored, const model::Cluster& body, std::string_view mask,
                       ApiVersion version);

}  // namespace hostler
