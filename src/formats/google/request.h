#pragma once

#include <string_view>

#include "formats/google/versions.h"
#include "proto/model.pb.h"

// A cluster as the body of Google's requests and replies.
namespace hostler {

struct GoogleBody {
  // Without output-only fields, and not validated: a patch's body is only a part of a cluster.
  model::Cluster spec;
};

// Takes the fields of every version, and hostler's own. Faults are thrown together as one kInvalid error.
GoogleBody read_google_body(std::string_view text, const std::string& label);

// What the version shows of a cluster, as JSON.
std::string write_google_body(model::Cluster cluster, ApiVersion version);

}  // namespace hostler
