#pragma once

#include <string_view>

#include "proto/model.pb.h"
#include "spec/faults.h"

// Cluster Director's rules, where they are narrower than validate()'s. They bind Google's routes, `create` and
// `update`. Where Google's sources disagree, the wider range is allowed.
namespace hostler {

// The spec need not be valid, and its name is the bare id. A message names its subject by id and never by position,
// so the faults of two versions of a spec can be compared by their messages.
Faults google_faults(const model::Cluster& spec, std::string_view location);

// What an update may not change.
Faults google_update_faults(const model::Cluster& before, const model::Cluster& after);

// Both kinds for an update. A cluster from a file may break the rules already, and answers only for what it adds.
Faults google_faults_of_update(const model::Cluster& before, const model::Cluster& after, std::string_view location);

}  // namespace hostler
