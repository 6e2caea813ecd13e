#pragma once

#include "providers/local/folders.h"

namespace hostler::local {

// Gives the cluster an empty data folder of this machine's MariaDB, as a tar file. Making one takes a third of a small
// cluster's start, so it is kept. No cluster has a hand in it. Without one, the controller makes its own.
void provide_database_template(const ClusterFolder& folder);

}  // namespace hostler::local
