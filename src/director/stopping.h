#pragma once

#include "director/inspector.h"

// The requests that stop a cluster and start it again. A repeated one gets the first one's operation.
namespace hostler::director {

api::Operation stop_cluster(Store& store, Operations& operations, Inspector& inspector, const Record& asked);
api::Operation start_cluster(Store& store, Operations& operations, const Record& asked);

}  // namespace hostler::director
