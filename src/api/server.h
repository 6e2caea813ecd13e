#pragma once

#include "api/home.h"

namespace hostler::api {

// The on-demand director. Returns at once if another runs; ends the process after a minute with no cluster and no
// client.
void run_director(const Home& home);

}  // namespace hostler::api
