#pragma once

#include "director/store.h"

// Which stored cluster a request means.
namespace hostler::director {

// The one cluster with this name or, failing that, this deployment name. Throws kNotFound with the likely spelling, or
// kInvalid where there are several.
RecordPtr require_cluster(const Store& store, const ClusterRef& ref);

struct Destination {
  // With every part.
  ClusterRef ref;
  // Null for a new cluster.
  RecordPtr existing;
};

// Throws where the request's intent does not fit what is there.
Destination find_destination(const Store& store, const api::DeployRequest& request);

void require_not_deleted(const Record& record);
void require_not_stopped(const Record& record);

}  // namespace hostler::director
