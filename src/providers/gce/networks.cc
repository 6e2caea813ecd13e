#include "providers/gce/networks.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/parallel.h"
#include "spec/checker.h"
#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

// In a reserved range's description, for a delete that has nothing else to go by.
constexpr std::string_view kAbandoned = "abandoned";

Json traffic_list(const google::protobuf::RepeatedPtrField<model::FirewallRule::Traffic>& traffic) {
  Json list;
  for (const auto& one : traffic) list.add({{"IPProtocol", one.protocol()}, {"ports", Json::list(one.ports())}});
  return list;
}

Json subnetwork_body(const Mark& mark, const std::string& network, const model::Subnetwork& subnetwork) {
  Json body{{"network", network},
            {"description", mark.description(subnetwork.description())},
            {"ipCidrRange", if_set(subnetwork.ip_range())},
            {"privateIpGoogleAccess", subnetwork.private_google_access()},
            {"stackType", if_set(subnetwork.stack_type())},
            {"ipv6AccessType", if_set(subnetwork.ipv6_access_type())}};
  for (const std::string& name : keys_of(subnetwork.secondary_ranges()))
    body.at("secondaryIpRanges").add({{"rangeName", name}, {"ipCidrRange", subnetwork.secondary_ranges().at(name)}});
  return body;
}

// What has no labels has its revision in its description, and is replaced in place when that differs.
void ensure_current(Project& project, const std::string& path, Json body, const Report& report) {
  body.at("name") = last_name(path);
  if (project.ensure(path, body, report)["description"] != body["description"])
    project.change({.method = "PUT", .path = path, .body = body}, report);
}

Json described(Json body, const Mark& mark, const std::string& text) {
  const std::string revision = fingerprint(body.dump()).substr(0, 8);
  body.at("description") = mark.description(trim(fmt::format("{} ({})", text, revision)));
  return body;
}

void make_router(Project& project, const std::string& path, const model::NewNetworkConfig& network,
                 const Report& report) {
  const Strings addresses = nat_address_paths(path, network.options());
  Tasks tasks;
  for (const std::string& address : addresses)
    tasks.emplace_back([&] { project.ensure(address, Json{{"description", project.mark().description()}}, report); });
  together(tasks);
  Json body{{"network", network.network()}};
  if (network.options().cloud_nat()) {
    body.at("nats").add({{"name", "nat"},
                         {"natIpAllocateOption", addresses.empty() ? "AUTO_ONLY" : "MANUAL_ONLY"},
                         {"natIps", Json::list(addresses)},
                         {"sourceSubnetworkIpRangesToNat", "ALL_SUBNETWORKS_ALL_IP_RANGES"}});
  }
  ensure_current(project, path, described(body, project.mark(), ""), report);
}

void remove_internet_route(Project& project, const std::string& network) {
  for (const Json& route : project.client().list(Api::kCompute, global_path(project.id(), "routes"))) {
    const bool is_default = route["name"].text().starts_with("default-route-") && route.has("nextHopGateway");
    if (is_default && resource_path(route["network"].text()) == network)
      project.client().remove(Api::kCompute, route["selfLink"].text());
  }
}

std::string by_number(Project& project, const std::string& network) {
  return global_path(project.number_of(path_part(network, "projects")), "networks", last_name(network));
}

void set_ranges(Project& project, const std::string& service, const Json& connection, const Ids& ranges,
                const Report& report) {
  project.change({.api = Api::kServiceNetworking,
                  .method = "PATCH",
                  .path = fmt::format("services/{}/connections/{}", service, connection["peering"].text()),
                  .body = {{"network", connection["network"]}, {"reservedPeeringRanges", Json::list(ranges)}},
                  .query = {{"updateMask", "reservedPeeringRanges"}, {"force", "true"}}},
                 report);
}

Ids ranges_of(const Json& connection) {
  Ids ranges;
  for (const Json& range : connection["reservedPeeringRanges"].items()) ranges.insert(range.text());
  return ranges;
}

}  // namespace

Json network_body(const Mark& mark, const model::NewNetworkConfig& network) {
  const model::NetworkOptions& options = network.options();
  Json body{{"description", mark.description(network.description())},
            {"autoCreateSubnetworks", false},
            {"mtu", if_set(options.mtu())},
            {"networkProfile", if_set(options.network_profile())},
            {"enableUlaInternalIpv6", if_set(options.internal_ipv6())},
            {"internalIpv6Range", if_set(options.internal_ipv6_range())}};
  if (!options.routing_mode().empty()) body.at("routingConfig").at("routingMode") = options.routing_mode();
  return body;
}

Json firewall_body(const Mark& mark, const std::string& network, const model::FirewallRule& rule) {
  Json body{{"network", network},
            {"direction", rule.egress() ? "EGRESS" : "INGRESS"},
            {"priority", rule.has_priority() ? Json(rule.priority()) : Json()},
            {"disabled", if_set(rule.disabled())},
            {"sourceRanges", Json::list(rule.source_ranges())},
            {"destinationRanges", Json::list(rule.destination_ranges())},
            {"sourceTags", Json::list(rule.source_tags())},
            {"targetTags", Json::list(rule.target_tags())},
            {"sourceServiceAccounts", Json::list(rule.source_service_accounts())},
            {"targetServiceAccounts", Json::list(rule.target_service_accounts())},
            {"allowed", traffic_list(rule.allow())},
            {"denied", traffic_list(rule.deny())}};
  if (!rule.log_metadata().empty()) body.at("logConfig") = Json{{"enable", true}, {"metadata", rule.log_metadata()}};
  return described(std::move(body), mark, rule.description());
}

std::string subnetwork_path(const Project& project, const model::Subnetwork& subnetwork) {
  return regional_path(project.id(), subnetwork.region(), "subnetworks", subnetwork.name());
}

Strings router_paths(const Project& project, const model::NewNetworkConfig& network) {
  Ids paths;
  for (const model::Subnetwork& subnetwork : network.subnetworks()) {
    if (!network.options().cloud_router()) break;
    paths.insert(regional_path(project.id(), subnetwork.region(), "routers",
                               cloud_name(last_name(network.network()), "router")));
  }
  return {paths.begin(), paths.end()};
}

Strings nat_address_paths(const std::string& router, const model::NetworkOptions& options) {
  Strings paths;
  for (int i = 0; options.cloud_nat() && i < options.ips_per_nat(); ++i) {
    paths.push_back(regional_path(path_part(router, "projects"), path_part(router, "regions"), "addresses",
                                  cloud_name(last_name(router), fmt::format("nat-{}", i))));
  }
  return paths;
}

void make_network(Project& project, const model::NetworkResource& network, const Report& report) {
  if (!network.config().has_new_network()) return;
  const model::NewNetworkConfig& config = network.config().new_network();
  project.ensure(config.network(), network_body(project.mark(), config), report);
  if (config.options().no_internet_route()) remove_internet_route(project, config.network());
  if (config.options().shared_vpc_host())
    project.change({.path = fmt::format("projects/{}/enableXpnHost", project.id())}, report);
}

void make_subnetworks(Project& project, const model::NetworkResource& network, const Report& report) {
  const model::NewNetworkConfig& config = network.config().new_network();
  Tasks tasks;
  for (const model::Subnetwork& subnetwork : config.subnetworks()) {
    tasks.emplace_back([&] {
      project.ensure(subnetwork_path(project, subnetwork),
                     subnetwork_body(project.mark(), config.network(), subnetwork), report);
    });
  }
  together(tasks);
}

void make_firewall_and_nat(Project& project, const model::NetworkResource& network, const Report& report) {
  Tasks tasks;
  for (const model::FirewallRule& rule : network.firewall_rules()) {
    tasks.emplace_back([&] {
      ensure_current(project, global_path(project.id(), "firewalls", rule.name()),
                     firewall_body(project.mark(), network.network().network(), rule), report);
    });
  }
  for (const std::string& router : router_paths(project, network.config().new_network()))
    tasks.emplace_back([&, router] { make_router(project, router, network.config().new_network(), report); });
  together(tasks);
}

void make_service_access(Project& project, const model::NetworkResource& network, const Report& report) {
  const std::string& name = network.network().network();
  for (const model::PrivateServiceAccess& access : network.private_service_access()) {
    const std::string text = fmt::format("{} {}", access.service(), access.abandon() ? kAbandoned : "");
    project.ensure(global_path(project.id(), "addresses", access.name()),
                   Json{{"description", project.mark().description(trim(text))},
                        {"purpose", "VPC_PEERING"},
                        {"addressType", "INTERNAL"},
                        {"network", name},
                        {"address", if_set(access.address())},
                        {"prefixLength", access.prefix_length()}},
                   report);
    const Json connection = service_connection(project, name, access.service());
    Ids ranges = ranges_of(connection);
    if (!ranges.insert(access.name()).second) continue;
    if (!connection.is_null()) {
      set_ranges(project, access.service(), connection, ranges, report);
      continue;
    }
    try {
      project.change({.api = Api::kServiceNetworking,
                      .path = fmt::format("services/{}/connections", access.service()),
                      .body = {{"network", by_number(project, name)}, {"reservedPeeringRanges", Json::list(ranges)}}},
                     report);
    } catch (const Error& error) {
      // An earlier try, whose reply was lost, is under way.
      if (error.kind() != ErrorKind::kAlreadyExists) throw;
      wait_for("the connection", 10min, report,
               [&] { return ranges_of(service_connection(project, name, access.service())).contains(access.name()); });
    }
  }
}

void end_service_access(Project& project, const Json& address, const Report& report) {
  const Strings words = split(address["description"].text(), ' ');
  const std::string& service = words.at(0);
  const std::string network = resource_path(address["network"].text());
  const std::optional<Json> vpc = project.client().find(Api::kCompute, network);
  // Without a peering there is no connection, and its API may never have been enabled.
  if (!vpc || (*vpc)["peerings"].items().empty()) return;
  const bool is_own = project.mark().is_on(*vpc);
  if (words.at(1) == kAbandoned && !is_own) return;
  const Json connection = service_connection(project, network, service);
  Ids ranges = ranges_of(connection);
  if (ranges.erase(address["name"].text()) == 0) return;
  if (!ranges.empty()) return set_ranges(project, service, connection, ranges, report);
  try {
    project.client().change({.api = Api::kServiceNetworking,
                             .path = fmt::format("services/{}/connections/{}", service, connection["peering"].text()),
                             .body = {{"consumerNetwork", connection["network"]}}});
  } catch (const Error& error) {
    // A service may hold on to a connection for days after its last instance has gone.
    if (error.kind() != ErrorKind::kWrongState || !is_own) throw;
    project.client().change({.path = network + "/removePeering", .body = {{"name", connection["peering"]}}});
  }
}

std::string network_path(Project& project, const model::NetworkResource& network) {
  if (!network.network().network().empty()) return network.network().network();
  return resource_path(project.client().get(Api::kCompute, network.network().subnetwork())["network"].text());
}

Json service_connection(Project& project, const std::string& network, const std::string& service) {
  return project.client()
      .get(Api::kServiceNetworking, fmt::format("services/{}/connections", service),
           {{"network", by_number(project, network)}})["connections"]
      .item(0);
}

}  // namespace hostler::gce
