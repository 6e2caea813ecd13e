#pragma once

#include "proto/api.pb.h"
#include "proto/director.pb.h"

namespace hostler::director {

// Lists in the operation what it takes to get from one cluster to the other. An empty one stands for none.
void add_effects(const stored::Cluster& before, const stored::Cluster& after, api::Operation& operation);

}  // namespace hostler::director
