#include "formats/blueprint/modules/networks.h"

#include <fmt/core.h>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"
#include "spec/names.h"

namespace hostler::blueprint {
namespace {

// A link without its API's address.
std::string full_name(const std::string& link) {
  const size_t start = link.find("/projects/");
  return start == std::string::npos ? link : link.substr(start + 1);
}

// For a range that only the cloud knows. Locally the cluster's own network stands in; elsewhere it cannot be read.
Value unknown_range(const std::string& what, const Draft& draft) {
  return draft.is_local() ? Value("10.77.0.0/16") : Value::deferred("${hostler:range}", what);
}

void read_traffic(const Setting& list, google::protobuf::RepeatedPtrField<model::FirewallRule::Traffic>& traffic) {
  for (const Setting& given : list.items()) {
    model::FirewallRule::Traffic& one = *traffic.Add();
    one.set_protocol(required(given["protocol"]).text());
    read_texts(given["ports"], *one.mutable_ports());
  }
}

Object read_existing_vpc(const Module& module, Draft& draft) {
  draft.cloud_only(module, "networks but its own");
  const std::string project = project_of(module, draft);
  const std::string name(last_name(module["network_name"].text("default")));
  model::Subnetwork subnetwork;
  subnetwork.set_name(std::string(last_name(module["subnetwork_name"].text(name))));
  subnetwork.set_region(required(module["region"]).text());
  const std::string id = add_network(module, module.id, project, name, draft);
  Object outputs = network_outputs(project, name);
  Object described = offer_subnetwork(id, project, subnetwork, draft);
  described["ip_cidr_range"] = unknown_range("the address range of " + module.id, draft);
  auto& existing = *draft.cluster.mutable_network_resources()->at(id).mutable_config()->mutable_existing_network();
  existing.set_network(outputs["network_id"].text());
  existing.set_subnetwork(described["id"].text());
  outputs.insert({{"subnetwork", described},
                  {"subnetwork_name", subnetwork.name()},
                  {"subnetwork_self_link", described["self_link"]},
                  {"subnetwork_address", described["ip_cidr_range"]}});
  return outputs;
}

Object read_firewall_rules(const Module& module, Draft& draft) {
  draft.cloud_only(module, "firewall");
  std::string id = network_for(module["network_name"], draft);
  const std::string by_subnetwork = interface_on(module["subnetwork_self_link"].text(), draft).network_id();
  if (id.empty()) id = by_subnetwork;
  module["project_id"].value();
  if (id.empty()) {
    module.refuse("needs a network; `use` a vpc or pre-existing-vpc module");
    return {};
  }
  model::NetworkResource& network = draft.cluster.mutable_network_resources()->at(id);
  for (const bool egress : {false, true}) {
    for (const Setting& rule : module[egress ? "egress_rules" : "ingress_rules"].items()) {
      rule.fills(element(element("networkResources", id) + ".firewallRules", network.firewall_rules_size()));
      *network.add_firewall_rules() = read_firewall_rule(rule, egress);
    }
  }
  return {};
}

Object read_service_access(const Module& module, Draft& draft) {
  draft.cloud_only(module, "private service access");
  const std::string id = network_for(required(module["network_id"]), draft);
  module["project_id"].value();
  without_effect(module, "labels", "the range gets the cluster's labels");
  if (id.empty()) {
    module["network_id"].refuse("must be the network of a vpc or pre-existing-vpc module");
    return {};
  }
  model::NetworkResource& network = draft.cluster.mutable_network_resources()->at(id);
  const std::string path =
      element(element("networkResources", id) + ".privateServiceAccess", network.private_service_access_size());
  model::PrivateServiceAccess& access = *network.add_private_service_access();
  access.set_service(module["service_name"].fills(path + ".service").text("servicenetworking.googleapis.com"));
  access.set_name(as_label(draft.deployment.name + "-" + module.id));
  access.set_address(module["address"].fills(path + ".address").text());
  access.set_prefix_length(small_integer(module["prefix_length"].fills(path + ".prefixLength"), 16));
  access.set_abandon(choice(module["deletion_policy"], {"", "ABANDON"}) == "ABANDON");
  const std::string range = fmt::format("{}/{}", access.address(), access.prefix_length());
  return {{"private_vpc_connection_peering", replace_all(access.service(), ".", "-")},
          {"connect_mode", "PRIVATE_SERVICE_ACCESS"},
          {"reserved_ip_range", access.name()},
          {"cidr_range",
           access.address().empty() ? unknown_range("the address range of " + module.id, draft) : Value(range)}};
}

}  // namespace

std::string add_network(const Module& module, const std::string& wish, const std::string& project,
                        const std::string& name, Draft& draft) {
  std::string id = free_id(wish, draft.cluster.network_resources());
  (*draft.cluster.mutable_network_resources())[id].mutable_config();
  module.makes(element("networkResources", id));
  draft.networks[name] = id;
  draft.networks[network_outputs(project, name)["network_id"].text()] = id;
  return id;
}

Object offer_subnetwork(const std::string& network_id, const std::string& project, const model::Subnetwork& subnetwork,
                        Draft& draft) {
  const std::string name =
      fmt::format("projects/{}/regions/{}/subnetworks/{}", project, subnetwork.region(), subnetwork.name());
  draft.subnetworks[name] = network_id;
  draft.subnetworks[subnetwork.name()] = network_id;
  return {{"name", subnetwork.name()},
          {"id", name},
          {"self_link", kComputeApi + name},
          {"project", project},
          {"region", subnetwork.region()},
          {"ip_cidr_range", subnetwork.ip_range()},
          {"stack_type", subnetwork.stack_type().empty() ? "IPV4_ONLY" : subnetwork.stack_type()}};
}

Object network_outputs(const std::string& project, const std::string& name) {
  const std::string id = fmt::format("projects/{}/global/networks/{}", project, name);
  return {{"network_name", name}, {"network_id", id}, {"network_self_link", kComputeApi + id}};
}

std::string network_for(const Setting& network, const Draft& draft) {
  const auto found = draft.networks.find(full_name(network.text()));
  return found == draft.networks.end() ? "" : found->second;
}

model::NetworkInterface interface_on(const std::string& subnetwork, const Draft& draft) {
  model::NetworkInterface interface;
  interface.set_subnetwork(full_name(subnetwork));
  if (const auto found = draft.subnetworks.find(interface.subnetwork()); found != draft.subnetworks.end()) {
    interface.set_network_id(found->second);
    interface.set_subnetwork(std::string(last_name(subnetwork)));
  }
  return interface;
}

model::FirewallRule read_firewall_rule(const Setting& given, bool egress) {
  model::FirewallRule rule;
  rule.set_name(required(given["name"]).text());
  rule.set_description(given["description"].text());
  rule.set_egress(egress || choice(given["direction"], {"INGRESS", "EGRESS"}) == "EGRESS");
  if (given["priority"]) rule.set_priority(small_integer(given["priority"]));
  rule.set_disabled(given["disabled"].flag());
  read_texts(given["ranges"], rule.egress() ? *rule.mutable_destination_ranges() : *rule.mutable_source_ranges());
  read_texts(given["source_ranges"], *rule.mutable_source_ranges());
  read_texts(given["destination_ranges"], *rule.mutable_destination_ranges());
  read_texts(given["source_tags"], *rule.mutable_source_tags());
  read_texts(given["target_tags"], *rule.mutable_target_tags());
  read_texts(given["source_service_accounts"], *rule.mutable_source_service_accounts());
  read_texts(given["target_service_accounts"], *rule.mutable_target_service_accounts());
  read_traffic(given["allow"], *rule.mutable_allow());
  read_traffic(given["deny"], *rule.mutable_deny());
  rule.set_log_metadata(given["log_config"]["metadata"].text());
  return rule;
}

ModuleKind existing_vpc_kind() {
  return {.source = "modules/network/pre-existing-vpc",
          .inputs = words("project_id network_name subnetwork_name region"),
          .outputs = words("network_name network_id network_self_link subnetwork subnetwork_name subnetwork_self_link "
                           "subnetwork_address"),
          .read = read_existing_vpc};
}

ModuleKind firewall_rules_kind() {
  return {.source = "modules/network/firewall-rules",
          .inputs = words("subnetwork_self_link project_id network_name"),
          .list_inputs = words("ingress_rules egress_rules"),
          .read = read_firewall_rules};
}

ModuleKind service_access_kind() {
  return {.source = "modules/network/private-service-access",
          .inputs = words("address network_id labels prefix_length project_id service_name deletion_policy"),
          .outputs = words("private_vpc_connection_peering connect_mode reserved_ip_range cidr_range"),
          .read = read_service_access};
}

}  // namespace hostler::blueprint
