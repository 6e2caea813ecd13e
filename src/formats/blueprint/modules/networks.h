#pragma once

#include <string>

#include "formats/blueprint/modules/draft.h"

// What the network modules share with each other, and with those that use their outputs.
namespace hostler::blueprint {

// Adds a network resource with an id like `wish`, as the module's. Returns the id.
std::string add_network(const Module& module, const std::string& wish, const std::string& project,
                        const std::string& name, Draft& draft);
// Makes the subnetwork known, and returns what a module's `subnetwork` output says of it.
Object offer_subnetwork(const std::string& network_id, const std::string& project, const model::Subnetwork& subnetwork,
                        Draft& draft);
// The outputs network_name, network_id and network_self_link.
Object network_outputs(const std::string& project, const std::string& name);

// The id of the network that a name or a link means. Empty if no module declares it.
std::string network_for(const Setting& network, const Draft& draft);
model::NetworkInterface interface_on(const std::string& subnetwork, const Draft& draft);

// In the form of either module: with `ranges` and a `direction`, or with source and destination ranges.
model::FirewallRule read_firewall_rule(const Setting& rule, bool egress);

}  // namespace hostler::blueprint
