#pragma once

#include <string>

#include "director/operations.h"
#include "director/steward_client.h"

namespace hostler::director {

// The requests that read clusters. One about a cluster that has stopped brings it back first.
class Inspector {
 public:
  Inspector(Store& store, Operations& operations, ProviderSite site)
      : store_(store), operations_(operations), site_(std::move(site)) {}

  api::ClusterList list();
  // Without `live`, from the database alone.
  api::Cluster describe(const std::string& name, bool live);
  api::NodeList nodes(const std::string& name, const std::string& known_version);
  rpc::EventList events(const std::string& name, const rpc::EventsRequest& request);
  rpc::Usage usage(const std::string& name, const rpc::UsageRequest& request);
  // In these, a node is named in full or without the cluster's name.
  rpc::LogList logs(const std::string& name, rpc::LogsRequest request);
  rpc::Explanation why(const std::string& name, const std::string& subject);
  api::SshAccess ssh_access(const std::string& name, const std::string& node);
  Fd connect_ssh(const std::string& name, const std::string& node);

  // Without a name, checks this machine alone.
  api::FindingList doctor(const std::string& name);

 private:
  stored::Cluster awake(const std::string& name);
  StewardClient steward_of(const stored::Cluster& cluster, Duration patience) const;
  api::Cluster summarise(const stored::Cluster& cluster, bool live);
  rpc::Node await_logins(const stored::Cluster& cluster, const std::string& node);

  Store& store_;
  Operations& operations_;
  ProviderSite site_;
};

}  // namespace hostler::director
