#pragma once

#include <string>

#include "director/operations.h"
#include "director/steward_client.h"
#include "director/steward_features.h"

namespace hostler::director {

// The requests that read clusters. One about a cluster that has stopped unasked brings it back first.
class Inspector {
 public:
  Inspector(Store& store, Operations& operations, ProviderSite site)
      : store_(store), operations_(operations), site_(std::move(site)) {}

  // One line of a list. It starts such a cluster, and does not wait for it.
  api::Cluster summary(const Record& record);
  // Without `live`, from the database alone.
  api::Cluster describe(const Record& record, bool live);
  // Whether its steward does, at this moment.
  bool answers(const Record& record) const;
  api::NodeList nodes(const Record& record, const std::string& known_version);
  rpc::EventList events(const Record& record, const rpc::EventsRequest& request);
  rpc::Usage usage(const Record& record, const rpc::UsageRequest& request);
  // In these, a node is named in full or without the cluster's name.
  rpc::LogList logs(const Record& record, rpc::LogsRequest request);
  rpc::Explanation why(const Record& record, const std::string& subject);
  api::SshAccess ssh_access(const Record& record, const std::string& node);
  // Throws if the cluster's machines would not take a certificate of its owner's key.
  void require_certificates(const Record& record);
  Fd connect_ssh(const Record& record, const std::string& node);

  // The steward of a cluster that is ready. Throws kWrongState if it is too old for `feature`.
  StewardClient steward_for(const Record& record, const StewardFeature& feature);

  api::FindingList check_machine() const;
  api::FindingList doctor(const Record& record);

 private:
  const stored::Cluster& awake(const Record& record);
  StewardClient steward_of(const stored::Cluster& cluster, Duration patience) const;
  api::Cluster summarise(const Record& record, bool live);
  rpc::Node await_logins(const stored::Cluster& cluster, const std::string& node);

  Store& store_;
  Operations& operations_;
  ProviderSite site_;
};

}  // namespace hostler::director
