#pragma once

#include "proto/model.pb.h"
#include "proto/resolved.pb.h"
#include "spec/faults.h"

namespace hostler {

// Every fault of the spec. One without any can be resolved, and its text is safe in Slurm's files.
Faults validate(const model::Cluster& spec);

// Every fault of the name and key of whoever deploys.
Faults validate_owner(const resolved::Owner& owner);

}  // namespace hostler
