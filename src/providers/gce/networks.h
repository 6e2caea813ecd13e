#pragma once

#include "providers/gce/project.h"

// A cluster's networks. Each function is safe to repeat, and changes nothing of a network that is not the cluster's
// beyond what the file asks for.
namespace hostler::gce {

Json network_body(const Mark& mark, const model::NewNetworkConfig& network);
Json firewall_body(const Mark& mark, const std::string& network, const model::FirewallRule& rule);

// The full names of a new network's parts.
std::string subnetwork_path(const Project& project, const model::Subnetwork& subnetwork);
Strings router_paths(const Project& project, const model::NewNetworkConfig& network);
Strings nat_address_paths(const std::string& router, const model::NetworkOptions& options);

void make_network(Project& project, const model::NetworkResource& network, const Report& report);
void make_subnetworks(Project& project, const model::NetworkResource& network, const Report& report);
void make_firewall_and_nat(Project& project, const model::NetworkResource& network, const Report& report);
void make_service_access(Project& project, const model::NetworkResource& network, const Report& report);
// Takes a reserved range out of its connection, and ends the connection if it was the last.
void end_service_access(Project& project, const Json& address, const Report& report);

// Its full name, which the cloud is asked for where the file names only a subnetwork.
std::string network_path(Project& project, const model::NetworkResource& network);
// Null if there is none.
Json service_connection(Project& project, const std::string& network, const std::string& service);

}  // namespace hostler::gce
