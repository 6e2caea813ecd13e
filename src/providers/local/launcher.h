#pragma once

#include "providers/local/folders.h"

namespace hostler::local {

// Makes the cluster's namespaces and leaves the holder running in them, unless it runs already.
// The calling process must have one thread, so the director runs this as a program.
void launch_holder(const ClusterFolder& folder);

}  // namespace hostler::local
