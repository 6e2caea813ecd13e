#pragma once

#include "director/lookup.h"
#include "director/operations.h"

namespace hostler::director {

// What comes with a request to change a cluster.
struct Origin {
  // A request that repeats one gets its operation.
  std::string request_id;
  std::string api_version;
  // Throws if the caller may not get from one spec to the other. Either is null where there is no cluster.
  std::function<void(const std::string& project, const model::Cluster* before, const model::Cluster* after)> authorise;
};

// The requests that change clusters. Each checks, stores its intent, and returns the operation that carries it out.
class Deployer {
 public:
  Deployer(Store& store, Operations& operations, ProviderSite site)
      : store_(store), operations_(operations), site_(std::move(site)) {}

  api::DeployReply deploy(const api::DeployRequest& request, const Origin& origin);
  // An update to what `edit` makes of the stored spec, with no other change in between. It may drop storage.
  api::Operation amend(const ClusterRef& ref, const std::function<model::Cluster(const model::Cluster&)>& edit,
                       const Origin& origin);
  api::Operation remove(const ClusterRef& ref, const DestroyRequest& request, const Origin& origin);
  // Of a cluster that is known from its marks in a cloud alone.
  api::Operation remove_marked(const api::Cluster& marked, const DestroyRequest& request, const Origin& origin);
  // The operation of an earlier request with the same id. Its cluster may be gone.
  std::optional<api::Operation> repeated(const ClusterRef& ref, const Origin& origin, bool deletes);

 private:
  api::DeployReply deploy_locked(const api::DeployRequest& request, const Origin& origin);
  void require_prerequisites(const resolved::Cluster& cluster) const;
  api::Operation begin(const RecordPtr& before, stored::Cluster after, const api::Plan& plan, const Origin& origin);

  Store& store_;
  Operations& operations_;
  ProviderSite site_;
};

}  // namespace hostler::director
