#pragma once

#include "providers/provider.h"

// For `import`: a cluster of which the director has no record. A sketch has its name and provider and, on hosts, the
// controller's destination, or on gce, what its marks tell.
namespace hostler {

// Completes the sketch until a provider made from it reaches the steward. Of local namesakes, it prefers one
// that is not known.
void find_controller(resolved::Cluster& sketch, const ProviderSite& site,
                     const std::function<bool(const std::string& uid)>& is_known);
// Whoever is root on a controller can change what it tells of its cluster. This keeps that from leading the director
// to other folders of its machine, to another project, or to other servers with the user's credentials.
void confine_to(const resolved::Cluster& sketch, resolved::Cluster& told, const ProviderSite& site);

}  // namespace hostler
