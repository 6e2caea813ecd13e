#pragma once

#include "director/progress.h"
#include "director/store.h"
#include "providers/provider.h"

// The steps of operations. Each is safe to repeat, so an operation that was cut short is simply run again.
namespace hostler::director {

// Creates, updates, restarts or confirms the cluster: whatever it takes for a login node to take logins.
void bring_up(stored::Cluster cluster, const std::shared_ptr<Provider>& provider, Store& store, Progress& progress);
// Has the steward park the cluster, and switches its controller off.
void shut_down(const stored::Cluster& cluster, const std::shared_ptr<Provider>& provider, Progress& progress);
void tear_down(const stored::Cluster& cluster, Provider& provider, Progress& progress);

}  // namespace hostler::director
