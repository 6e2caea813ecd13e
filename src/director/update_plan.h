#pragma once

#include "director/store.h"
#include "providers/provider.h"

namespace hostler::director {

// The plan of an update, from what the cluster's steward says that it runs. Throws kInvalid if the steward refuses
// the new cluster, or is newer than this hostler.
api::Plan plan_update(const stored::Cluster& before, const stored::Cluster& after, const ProviderSite& site);

}  // namespace hostler::director
