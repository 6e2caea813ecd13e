#pragma once

#include <string>

#include "director/plan_changes.h"

namespace hostler::director {

// The plan's line for each host that comes, changes or goes. For a new cluster, `before` is empty.
NodeFates add_host_changes(const resolved::Cluster& before, const resolved::Cluster& after, api::Plan& plan);

}  // namespace hostler::director
