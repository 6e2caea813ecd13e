#pragma once

#include <string>

#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {

inline constexpr const char* kServiceNetworking = "servicenetworking.googleapis.com";
inline constexpr const char* kIapRange = "35.235.240.0/20";

// Fills Cloud.networks: the spec's, with their defaults, and those that the machines and the storage need besides.
// Each gets its full name in `network`, unless the spec names only a subnetwork of it.
class NetworkPlanner {
 public:
  NetworkPlanner(const model::Cluster& spec, resolved::Cluster& cluster);

  // Gives a machine all its interfaces. One whose network has no subnetwork in the region is left without one.
  void connect(model::InstanceOptions& options, const std::string& machine_type, const std::string& zone);
  void connect(model::StorageResource& storage);
  // Last, since they depend on who has a public address.
  void add_firewall_rules();

 private:
  void complete(model::NetworkResource& network, const std::string& range) const;
  std::string main_network();
  std::string undeclared_network(const std::string& subnetwork);
  model::NewNetworkConfig* start_network(const std::string& part, int mtu, std::string& id);
  void add_family_interfaces(model::InstanceOptions& options, const std::string& machine_type, const std::string& zone);

  resolved::Cluster& cluster_;
  google::protobuf::Map<std::string, model::NetworkResource>& networks_;
  std::string main_id_;
};

// The full name of the one with this name or, without a name, of the first in the region. Empty if there is none.
std::string subnetwork_in(const model::NetworkResource& network, std::string_view region, const std::string& name = {});

// The tag of the machines that take SSH from anywhere.
std::string public_tag(std::string_view cluster);
// A name without its API's address, which may precede "projects/".
std::string without_api(const std::string& link);

}  // namespace hostler
