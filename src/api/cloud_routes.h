#pragma once

#include "api/call.h"

// What the routes of clusters do with ?provider=gce&project=P: they go by the marks in the cloud too.
namespace hostler::api {

// Narrows the list to the provider, if one is asked for, and adds what the marks tell.
void consult_marks(Call& call, ClusterList& list);
// The one with this name or uid, if the director has no record of it. Throws kNotFound if the cloud has none either.
std::optional<Cluster> cluster_from_marks(Call& call);
FindingList check_cloud_project(Call& call);

}  // namespace hostler::api
