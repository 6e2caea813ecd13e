#pragma once

#include <string>

#include "base/text.h"
#include "formats/gcloud/given_flags.h"
#include "proto/model.pb.h"
#include "spec/scope.h"

// A spec from the flags of `gcloud cluster-director clusters create` and `update`. It is valid and keeps Google's
// rules. Anything else is thrown as kInvalid, with the flag and the key.
namespace hostler::gcloud {

struct FlagSpec {
  model::Cluster spec;
  std::string location;
  Strings notes;
};

// The project opens the resource names that have none. Without a location, it is the region of the zones given.
FlagSpec created(GivenFlags flags, const ClusterRef& scope, const std::string& provider);
// Google's rules bind only what the update brings in.
model::Cluster updated(const model::Cluster& stored, const GivenFlags& flags, const ClusterRef& scope,
                       const std::string& provider);

}  // namespace hostler::gcloud
