#pragma once

#include <string>

#include "director/operations.h"

namespace hostler::director {

// The requests that change clusters. Each checks, stores its intent, and returns the operation that carries it out.
class Deployer {
 public:
  Deployer(Store& store, Operations& operations, ProviderSite site)
      : store_(store), operations_(operations), site_(std::move(site)) {}

  api::DeployReply deploy(const api::DeployRequest& request);
  api::Operation remove(const std::string& name, bool keep_storage);

 private:
  void require_prerequisites(const resolved::Cluster& cluster) const;
  api::Plan plan_update(const stored::Cluster& before, const stored::Cluster& after) const;
  api::Operation begin(stored::Cluster after, const api::Plan& plan, bool changed);

  Store& store_;
  Operations& operations_;
  ProviderSite site_;
};

// Throws kNotFound, with the likely spelling.
stored::Cluster require_cluster(Store& store, const std::string& name);

}  // namespace hostler::director
