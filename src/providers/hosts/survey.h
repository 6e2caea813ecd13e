#pragma once

#include "providers/provider.h"

namespace hostler::hosts {

// Asks every host at once, and changes none. A new cluster needs all of them to answer. An update needs its
// controller, and goes on without any other that does not.
Survey survey_hosts(resolved::Cluster& wanted, const SurveyRequest& request, const ProviderSite& site);

}  // namespace hostler::hosts
