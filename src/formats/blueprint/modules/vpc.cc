#include <fmt/core.h>

#include <bit>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/networks.h"
#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"
#include "spec/cidr.h"

// The modules that make networks: vpc, multivpc and gpu-rdma-vpc.
namespace hostler::blueprint {
namespace {

// A network that is being read.
struct Network {
  std::string id;
  std::string project;
  std::string name;
  std::string path;
  model::NetworkResource& resource;
  model::NewNetworkConfig& config;
};

Network start_network(const Module& module, const std::string& wish, const std::string& name, const char* routing,
                      Draft& draft) {
  draft.cloud_only(module, "networks but its own");
  const std::string project = project_of(module, draft);
  const std::string id = add_network(module, wish, project, name, draft);
  const std::string path = element("networkResources", id) + ".config.newNetwork";
  model::NetworkResource& resource = draft.cluster.mutable_network_resources()->at(id);
  model::NewNetworkConfig& config = *resource.mutable_config()->mutable_new_network();
  config.set_network(network_outputs(project, name)["network_id"].text());
  config.set_description(module["network_description"].text());
  model::NetworkOptions& options = *config.mutable_options();
  options.set_mtu(small_integer(module["mtu"].fills(path + ".options.mtu"), 8896));
  options.set_routing_mode(module["network_routing_mode"].fills(path + ".options.routingMode").text(routing));
  options.set_network_profile(module["network_profile"].text());
  options.set_no_internet_route(module["delete_default_internet_gateway_routes"].flag());
  return {id, project, name, path, resource, config};
}

Cidr read_range(const Setting& setting, const char* fallback) {
  const std::string text = setting.text(fallback);
  if (const auto range = Cidr::parse(text)) return *range;
  setting.refuse(quote(text) + " is not a range of addresses, such as 10.0.0.0/16");
  return *Cidr::parse(fallback);
}

void read_nat(const Module& module, const Network& network) {
  model::NetworkOptions& options = *network.config.mutable_options();
  options.set_cloud_router(module["enable_cloud_router"].fills(network.path + ".options.cloudNat").flag(true));
  options.set_cloud_nat(module["enable_cloud_nat"].flag(true));
  const int addresses = small_integer(module["ips_per_nat"].fills(network.path + ".options.ipsPerNat"), 2);
  if (options.cloud_nat()) options.set_ips_per_nat(addresses);
}

void read_firewall(const Module& module, const Network& network, const Cidr& inside, const std::string& log) {
  const std::string path = element("networkResources", network.id) + ".firewallRules";
  for (const Setting& rule : module["firewall_rules"].items()) {
    rule.fills(element(path, network.resource.firewall_rules_size()));
    *network.resource.add_firewall_rules() = read_firewall_rule(rule, false);
  }
  const auto allow = [&](const char* purpose, const Strings& sources, const std::map<std::string, Strings>& ports) {
    model::FirewallRule& rule = *network.resource.add_firewall_rules();
    rule.set_name(fmt::format("{}-fw-allow-{}", network.name, purpose));
    rule.mutable_source_ranges()->Assign(sources.begin(), sources.end());
    rule.set_log_metadata(log);
    for (const auto& [protocol, numbers] : ports) {
      model::FirewallRule::Traffic& traffic = *rule.add_allow();
      traffic.set_protocol(protocol);
      traffic.mutable_ports()->Assign(numbers.begin(), numbers.end());
    }
  };
  if (const Strings ranges = module["allowed_ssh_ip_ranges"].texts(); !ranges.empty()) {
    module["allowed_ssh_ip_ranges"].fills(element(path, network.resource.firewall_rules_size()));
    allow("ssh-ingress", ranges, {{"tcp", {"22"}}});
  }
  if (module["enable_internal_traffic"].flag(true)) {
    allow("internal-traffic", {inside.text()}, {{"tcp", {"0-65535"}}, {"udp", {"0-65535"}}, {"icmp", {}}});
  }
  Strings iap_ports = module["extra_iap_ports"].texts();
  if (module["enable_iap_ssh_ingress"].flag(true)) iap_ports.emplace_back("22");
  if (module["enable_iap_rdp_ingress"].flag()) iap_ports.emplace_back("3389");
  if (module["enable_iap_winrm_ingress"].flag()) iap_ports.emplace_back("5986");
  if (!iap_ports.empty()) allow("iap-ingress", {"35.235.240.0/20"}, {{"tcp", iap_ports}});
  if (network.config.options().network_profile().find("roce") != std::string::npos &&
      !network.resource.firewall_rules().empty()) {
    module["network_profile"].refuse("a RoCE network takes no firewall rules; use the gpu-rdma-vpc module");
  }
}

// Those given by new_bits follow each other from the start of the range, each on a boundary of its size.
void read_subnetworks(const std::vector<Setting>& list, const Module& module, const Network& network,
                      const Cidr& whole) {
  uint64_t used = 0;
  for (const Setting& given : list) {
    given.fills(element(network.path + ".subnetworks", network.config.subnetworks_size()));
    model::Subnetwork& subnetwork = *network.config.add_subnetworks();
    subnetwork.set_name(required(given["subnet_name"]).text());
    subnetwork.set_region(given["subnet_region"].text(given["region"].text(module["region"].text())));
    subnetwork.set_description(given["description"].text());
    subnetwork.set_private_google_access(given["subnet_private_access"].flag());
    subnetwork.set_stack_type(given["stack_type"].text());
    subnetwork.set_ipv6_access_type(given["ipv6_access_type"].text());
    subnetwork.set_ip_range(given["subnet_ip"].text());
    for (const char* key : {"subnet_flow_logs", "subnet_flow_logs_interval", "subnet_flow_logs_sampling",
                            "subnet_flow_logs_metadata", "purpose", "role"}) {
      given[key].without_effect("hostler makes plain subnetworks, without flow logs");
    }
    const Setting bits = given["new_bits"];
    if (!subnetwork.ip_range().empty() || !bits) continue;
    const uint64_t size = whole.part(bits.integer(), 0).value_or(whole).size();
    const uint64_t index = (used + size - 1) / size;
    const auto range = whole.part(bits.integer(), static_cast<int64_t>(index));
    if (!range) bits.refuse(fmt::format("{} has no room for this subnetwork", whole.text()));
    subnetwork.set_ip_range(range.value_or(whole).text());
    used = (index + 1) * size;
  }
}

void read_secondary_ranges(const Module& module, const Network& network) {
  const auto add = [&](const std::string& name, const Setting& ranges) {
    auto& all = *network.config.mutable_subnetworks();
    const auto subnetwork = std::ranges::find(all, name, &model::Subnetwork::name);
    if (subnetwork == all.end()) return ranges.refuse("the network has no subnetwork " + quote(name));
    for (const Setting& range : ranges.items()) {
      (*subnetwork->mutable_secondary_ranges())[required(range["range_name"]).text()] =
          required(range["ip_cidr_range"]).text();
    }
  };
  for (const std::string& name : module["secondary_ranges"].keys()) add(name, module["secondary_ranges"][name]);
  for (const Setting& entry : module["secondary_ranges_list"].items())
    add(entry["subnetwork_name"].text(), entry["ranges"]);
}

Object describe_subnetworks(const Network& network, Draft& draft) {
  Object described;
  for (const model::Subnetwork& subnetwork : network.config.subnetworks()) {
    described[subnetwork.region() + "/" + subnetwork.name()] =
        offer_subnetwork(network.id, network.project, subnetwork, draft);
  }
  return described;
}

// An entry of additional_networks.
Value interface_of(const Network& network, const std::string& subnetwork, const Value& nic_type,
                   const Value& stack_type) {
  return Object{{"network", network.name}, {"subnetwork", subnetwork}, {"subnetwork_project", network.project},
                {"nic_type", nic_type},    {"stack_type", stack_type}, {"network_ip", Value()},
                {"queue_count", Value()},  {"access_config", List()},  {"ipv6_access_config", List()},
                {"alias_ip_range", List()}};
}

// A blank name counts as none.
std::string name_or(const Setting& name, const std::string& fallback) {
  return name.text().empty() ? fallback : name.text();
}

Object read_vpc(const Module& module, Draft& draft) {
  const std::string stem = name_stem(module, draft);
  const Network network =
      start_network(module, module.id, name_or(module["network_name"], stem + "-net"), "GLOBAL", draft);
  module["network_name"].fills(network.path + ".network");
  without_effect(module, "labels", "networks take no labels");
  model::NetworkOptions& options = *network.config.mutable_options();
  options.set_shared_vpc_host(module["shared_vpc_host"].flag());
  options.set_internal_ipv6(module["enable_ipv6_ula"].flag());
  options.set_internal_ipv6_range(module["internal_ipv6_range"].text());
  read_nat(module, network);

  const Cidr whole = read_range(module["network_address_range"], "10.0.0.0/9");
  std::vector<Setting> listed = module["subnetworks"].items();
  if (listed.empty()) listed = retired(module["primary_subnetwork"], draft, "subnetworks").items();
  const Setting size = retired(module["subnetwork_size"], draft, "default_primary_subnetwork_size")
                           ? module["subnetwork_size"]
                           : module["default_primary_subnetwork_size"];
  if (listed.empty()) {
    model::Subnetwork& primary = *network.config.add_subnetworks();
    primary.set_name(
        name_or(module["subnetwork_name"].fills(network.path + ".subnetworks[0].name"), stem + "-primary-subnet"));
    primary.set_region(required(module["region"]).text());
    const auto range = whole.part(size.integer(15), 0);
    if (!range) size.refuse(fmt::format("{} has no room for {} more bits", whole.text(), size.integer(15)));
    primary.set_ip_range(range.value_or(whole).text());
    primary.set_private_google_access(module["subnetwork_private_access"].flag(true));
    primary.set_stack_type(module["subnetwork_stack_type"].fills(network.path + ".subnetworks[0].stackType").text());
    primary.set_ipv6_access_type(module["subnetwork_ipv6_access_type"].text());
  } else {
    without_effect(module,
                   "subnetwork_name subnetwork_size default_primary_subnetwork_size subnetwork_private_access "
                   "subnetwork_stack_type subnetwork_ipv6_access_type",
                   "`subnetworks` replaces the default subnetwork");
  }
  for (const Setting& more : retired(module["additional_subnetworks"], draft, "subnetworks").items())
    listed.push_back(more);
  read_subnetworks(listed, module, network, whole);
  read_secondary_ranges(module, network);
  const std::string log =
      choice(module["firewall_log_config"], {"DISABLE_LOGGING", "INCLUDE_ALL_METADATA", "EXCLUDE_ALL_METADATA"});
  read_firewall(module, network, whole, log == "DISABLE_LOGGING" ? "" : log);

  Object outputs = network_outputs(network.project, network.name);
  outputs["subnetworks"] = describe_subnetworks(network, draft);
  Object primary = offer_subnetwork(network.id, network.project, network.config.subnetworks(0), draft);
  outputs.insert({{"subnetwork", primary},
                  {"subnetwork_name", primary["name"]},
                  {"subnetwork_self_link", primary["self_link"]},
                  {"subnetwork_address", primary["ip_cidr_range"]},
                  {"subnetwork_stack_type", primary["stack_type"]},
                  {"nat_ips", List()},
                  {"instance_additional_networks",
                   List(1, interface_of(network, primary["name"].text(), module["nic_type"].text("GVNIC"),
                                        primary["stack_type"]))}});
  return outputs;
}

Object read_multivpc(const Module& module, Draft& draft) {
  const std::string stem = name_or(module["network_name_prefix"], name_stem(module, draft));
  const Cidr whole = read_range(module["global_ip_address_range"], "172.16.0.0/12");
  const int bits = std::max(small_integer(module["subnetwork_cidr_suffix"], 16), 0) - whole.prefix;
  const int count = small_integer(module["network_count"], 4);
  if (count < 2 || count > 8) {
    module["network_count"].refuse(fmt::format("must be from 2 to 8, not {}", count));
    return {};
  }
  if (!whole.part(bits, count - 1)) {
    module["subnetwork_cidr_suffix"].refuse(fmt::format("{} has no room for {} such networks", whole.text(), count));
    return {};
  }
  const Setting& defaults = module["network_interface_defaults"];
  defaults.value();
  std::map<std::string, List> lists;
  for (int i = 0; i < count; ++i) {
    const Network network = start_network(module, fmt::format("{}-{}", module.id, i),
                                          fmt::format("{}-{}", replace_all(stem, "_", "-"), i), "REGIONAL", draft);
    model::Subnetwork& subnetwork = *network.config.add_subnetworks();
    subnetwork.set_name(network.name + "-subnet");
    subnetwork.set_region(required(module["region"]).text());
    subnetwork.set_ip_range(whole.part(bits, i)->text());
    subnetwork.set_private_google_access(module["subnetwork_private_access"].flag(true));
    read_nat(module, network);
    read_firewall(module, network, *whole.part(bits, i), "");
    for (const auto& [name, value] : network_outputs(network.project, network.name)) lists[name + "s"].push_back(value);
    lists["subnetwork_names"].emplace_back(subnetwork.name());
    lists["subnetwork_self_links"].push_back(
        offer_subnetwork(network.id, network.project, subnetwork, draft)["self_link"]);
    lists["subnetwork_addresses"].emplace_back(subnetwork.ip_range());
    lists["additional_networks"].push_back(interface_of(network, subnetwork.name(), defaults["nic_type"].text("GVNIC"),
                                                        defaults["stack_type"].text("IPV4_ONLY")));
  }
  return {lists.begin(), lists.end()};
}

void read_rdma_subnetworks(const Setting& pattern, const Module& module, const Network& network,
                           const std::string& stem) {
  constexpr int kMost = 64;
  const int count = small_integer(pattern["count"], 8);
  const Cidr whole = read_range(pattern["ip_range"], "192.168.0.0/16");
  const int bits = static_cast<int>(std::bit_width(static_cast<unsigned>(std::max(count, 1) - 1)));
  if (count < 1 || count > kMost || !whole.part(bits, 0)) {
    return pattern.refuse(fmt::format("cannot make {} subnetworks of {}", count, whole.text()));
  }
  for (int i = 0; i < count; ++i) {
    model::Subnetwork& subnetwork = *network.config.add_subnetworks();
    subnetwork.set_name(fmt::format("{}-{}", pattern["name_prefix"].text(stem + "-subnet"), i));
    subnetwork.set_region(pattern["region"].text(required(module["region"]).text()));
    subnetwork.set_ip_range(whole.part(bits, i)->text());
  }
}

Object read_rdma_vpc(const Module& module, Draft& draft) {
  constexpr size_t kMetalInterfaces = 8;
  const std::string stem = name_stem(module, draft);
  const Network network =
      start_network(module, module.id, name_or(module["network_name"], stem + "-net"), "REGIONAL", draft);
  network.config.mutable_options()->set_shared_vpc_host(module["shared_vpc_host"].flag());
  without_effect(module, "enable_internal_traffic firewall_rules firewall_log_config",
                 "an RDMA network has no firewall");
  const bool metal = required(module["network_profile"]).text().find("vpc-roce-metal") != std::string::npos;
  const Setting& pattern = module["subnetworks_template"];
  if (metal != pattern.is_explicit_null()) {
    pattern.refuse("must be null with the vpc-roce-metal profile, and with no other");
  }
  List interfaces;
  if (metal) {
    // The cloud makes this one subnetwork itself.
    const std::string name = "default-subnet-1-" + network.name;
    draft.subnetworks[name] = network.id;
    interfaces.assign(kMetalInterfaces, interface_of(network, name, "MRDMA", "IPV6_ONLY"));
  } else {
    read_rdma_subnetworks(pattern, module, network, stem);
  }
  for (const model::Subnetwork& subnetwork : network.config.subnetworks()) {
    interfaces.push_back(interface_of(network, subnetwork.name(), module["nic_type"].text("MRDMA"), Value()));
  }
  Object outputs = network_outputs(network.project, network.name);
  outputs.insert({{"subnetworks", describe_subnetworks(network, draft)},
                  {"subnetwork_interfaces", metal ? List() : interfaces},
                  {"subnetwork_interfaces_gke", interfaces},
                  {"subnetwork_name_prefix", pattern.peek()["name_prefix"]}});
  return outputs;
}

constexpr const char* kCommonInputs =
    "project_id region deployment_name mtu network_routing_mode network_description network_profile firewall_rules "
    "delete_default_internet_gateway_routes enable_internal_traffic ";
constexpr const char* kRoutedInputs =
    "ips_per_nat enable_iap_ssh_ingress enable_iap_rdp_ingress enable_iap_winrm_ingress enable_cloud_router "
    "enable_cloud_nat subnetwork_private_access ";

}  // namespace

ModuleKind vpc_kind() {
  return {.source = "modules/network/vpc",
          .inputs = words(std::string(kCommonInputs) + kRoutedInputs +
                          "labels network_name subnetwork_name subnetwork_size default_primary_subnetwork_size "
                          "network_address_range enable_ipv6_ula internal_ipv6_range primary_subnetwork "
                          "secondary_ranges shared_vpc_host firewall_log_config subnetwork_stack_type "
                          "subnetwork_ipv6_access_type nic_type"),
          .list_inputs =
              words("subnetworks additional_subnetworks secondary_ranges_list extra_iap_ports allowed_ssh_ip_ranges"),
          .outputs = words("network_name network_id network_self_link subnetworks subnetwork subnetwork_name "
                           "subnetwork_self_link subnetwork_address subnetwork_stack_type nat_ips "
                           "instance_additional_networks"),
          .must_be_used = true,
          .read = read_vpc};
}

ModuleKind multivpc_kind() {
  return {.source = "modules/network/multivpc",
          .inputs = words(std::string(kCommonInputs) + kRoutedInputs +
                          "network_name_prefix network_count global_ip_address_range subnetwork_cidr_suffix "
                          "network_interface_defaults"),
          .list_inputs = words("extra_iap_ports allowed_ssh_ip_ranges"),
          .outputs = words("network_names network_ids network_self_links additional_networks subnetwork_names "
                           "subnetwork_self_links subnetwork_addresses"),
          .read = read_multivpc};
}

ModuleKind rdma_vpc_kind() {
  return {.source = "modules/network/gpu-rdma-vpc",
          .inputs = words(std::string(kCommonInputs) +
                          "network_name subnetworks_template shared_vpc_host firewall_log_config nic_type"),
          .outputs = words("network_name network_id network_self_link subnetworks subnetwork_interfaces "
                           "subnetwork_interfaces_gke subnetwork_name_prefix"),
          .read = read_rdma_vpc};
}

}  // namespace hostler::blueprint
