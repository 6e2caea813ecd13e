#pragma once

#include "base/files.h"

namespace hostler {

// If the folder has a socket crash-points.sock, as in the crash test, each crash point is told to it. An answer is the
// order to die there. The folder is one that only the process's own user can reach.
void offer_crash_points(const fs::path& folder);

}  // namespace hostler
