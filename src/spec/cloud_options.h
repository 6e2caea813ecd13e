#pragma once

#include "proto/model.pb.h"
#include "spec/checker.h"

namespace hostler {

// The kinds of hostler's own settings in the spec that only mean something in a cloud.
Ids cloud_options(const model::Cluster& spec);

}  // namespace hostler
