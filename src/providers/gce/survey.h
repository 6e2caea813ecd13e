#pragma once

#include <set>

#include "providers/provider.h"

// The gce provider's side of what provider.h asks before a plan, and for `doctor`.
namespace hostler::gce {

model::Cluster with_reserved_types(const model::Cluster& spec, const resolved::Cluster* before);
Survey survey(resolved::Cluster& wanted, const SurveyRequest& request, const ProviderSite& site);

// The programs that the director's machine needs. It asks no cloud.
std::vector<api::Finding> check_tools(const resolved::Cluster& cluster, const ProviderSite& site);
// What the project allows the cluster now. For one without machines: what every cluster needs.
std::vector<api::Finding> check_project(const resolved::Cluster& cluster);

// Of all its machines.
std::set<std::string> architectures_of(const resolved::Cluster& cluster);
// Throws kFailed, with the remedy, if there is none.
fs::path require_program(const std::string& architecture, const ProviderSite& site);

}  // namespace hostler::gce
