#include "spec/cloud_networks.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "spec/checker.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/machine_families.h"
#include "spec/names.h"

namespace hostler {
namespace {

constexpr const char* kServiceRange = "10.240.0.0";

bool is_full_name(const std::string& name) { return name.starts_with("projects/"); }

std::string full_subnetwork(const std::string& given, std::string_view project, std::string_view region) {
  std::string name = without_api(given);
  if (is_full_name(name)) return name;
  const std::string own_region = path_part(name, "regions");
  return regional_path(project, own_region.empty() ? region : own_region, "subnetworks", last_name(name));
}

std::string full_network(const std::string& given, const std::string& project) {
  const std::string name = without_api(given);
  return is_full_name(name) ? name : global_path(project, "networks", last_name(name));
}

void add_subnetwork(model::NewNetworkConfig& network, std::string_view part, std::string_view region,
                    const std::string& range) {
  model::Subnetwork& subnetwork = *network.add_subnetworks();
  subnetwork.set_name(cloud_name(last_name(network.network()), part));
  subnetwork.set_region(std::string(region));
  subnetwork.set_ip_range(range);
}

const std::string& profile_of(const model::NetworkResource& network) {
  return network.config().new_network().options().network_profile();
}

model::FirewallRule& add_rule(model::NetworkResource& network, std::string_view purpose, const std::string& target,
                              const Strings& tcp_ports) {
  model::FirewallRule& rule = *network.add_firewall_rules();
  rule.set_name(cloud_name(last_name(network.network().network()), fmt::format("hostler-{}", purpose)));
  rule.add_target_tags(target);
  model::FirewallRule::Traffic& tcp = *rule.add_allow();
  tcp.set_protocol("tcp");
  tcp.mutable_ports()->Assign(tcp_ports.begin(), tcp_ports.end());
  return rule;
}

}  // namespace

std::string without_api(const std::string& link) {
  const size_t start = link.find("/projects/");
  return start == std::string::npos ? link : link.substr(start + 1);
}

std::string public_tag(std::string_view cluster) { return cloud_name(cluster_tag(cluster), "public"); }

std::string subnetwork_in(const model::NetworkResource& network, std::string_view region, const std::string& name) {
  const std::string& known = network.network().subnetwork();
  const std::string project = path_part(known.empty() ? network.network().network() : known, "projects");
  if (!network.config().has_new_network()) {
    const bool is_known = name.empty() || name == last_name(known);
    const std::string full = is_known ? known : full_subnetwork(name, project, region);
    return path_part(full, "regions") == region ? full : "";
  }
  // The cloud makes this one itself.
  if (profile_of(network).ends_with("-metal")) {
    return regional_path(project, region, "subnetworks",
                         fmt::format("default-subnet-1-{}", last_name(network.network().network())));
  }
  for (const model::Subnetwork& one : network.config().new_network().subnetworks()) {
    if (one.region() == region && (name.empty() || one.name() == last_name(name)))
      return regional_path(project, region, "subnetworks", one.name());
  }
  return {};
}

NetworkPlanner::NetworkPlanner(const model::Cluster& spec, resolved::Cluster& cluster)
    : cluster_(cluster), networks_(*cluster.mutable_cloud()->mutable_networks()) {
  networks_ = spec.network_resources();
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  std::vector options{&spec.controller().instance_options(), &slurm.login_nodes().instance_options()};
  for (const model::SlurmNodeSet& set : slurm.node_sets())
    options.push_back(&set.compute_instance().instance_options());
  for (const model::InstanceOptions* one : options) {
    if (!main_id_.empty() || one->network_interfaces().empty()) continue;
    const model::NetworkInterface& first = one->network_interfaces(0);
    main_id_ =
        first.network_id().empty()
            ? undeclared_network(full_subnetwork(first.subnetwork(), cluster.project(), cluster.cloud().region()))
            : first.network_id();
  }
  std::set<int> taken{0};
  for (const std::string& id : keys_of(spec.network_resources())) {
    if (main_id_.empty() && profile_of(networks_[id]).empty()) main_id_ = id;
    // By its id, so that a network that is added later leaves the others' ranges as they are.
    int second_byte = id == main_id_ ? 0 : 1 + std::stoi(fingerprint(id).substr(0, 4), nullptr, 16) % 60;
    while (id != main_id_ && !taken.insert(second_byte).second) ++second_byte;
    complete(networks_[id], fmt::format("10.{}.0.0/16", second_byte));
  }
}

void NetworkPlanner::complete(model::NetworkResource& network, const std::string& range) const {
  const std::string& project = cluster_.project();
  const std::string& region = cluster_.cloud().region();
  if (network.config().has_existing_network()) {
    const model::ExistingNetworkConfig& existing = network.config().existing_network();
    const std::string name = full_network(existing.network(), project);
    network.mutable_network()->set_network(name);
    network.mutable_network()->set_subnetwork(
        full_subnetwork(existing.subnetwork(), path_part(name, "projects"), region));
  } else {
    model::NewNetworkConfig& config = *network.mutable_config()->mutable_new_network();
    config.set_network(full_network(config.network(), project));
    network.mutable_network()->set_network(config.network());
    if (!config.has_options()) {
      config.mutable_options()->set_cloud_router(true);
      config.mutable_options()->set_cloud_nat(true);
    }
    model::NetworkOptions& options = *config.mutable_options();
    if (options.mtu() == 0) options.set_mtu(kLargestMtu);
    if (const std::string profile = without_api(options.network_profile()); !profile.empty())
      options.set_network_profile(is_full_name(profile) ? profile : global_path(project, "networkProfiles", profile));
    if (config.subnetworks().empty() && !options.network_profile().ends_with("-metal")) {
      add_subnetwork(config, "subnet", region, range);
      config.mutable_subnetworks(0)->set_private_google_access(options.network_profile().empty());
    }
    for (model::Subnetwork& subnetwork : *config.mutable_subnetworks()) {
      if (subnetwork.region().empty()) subnetwork.set_region(region);
    }
  }
  int count = 0;
  for (model::PrivateServiceAccess& access : *network.mutable_private_service_access()) {
    if (access.service().empty()) access.set_service(kServiceNetworking);
    if (access.prefix_length() == 0) access.set_prefix_length(16);
    if (access.name().empty())
      access.set_name(cloud_name(last_name(network.network().network()), fmt::format("services-{}", count++)));
  }
}

// Null if the cluster has it already.
model::NewNetworkConfig* NetworkPlanner::start_network(const std::string& part, int mtu, std::string& id) {
  id = "hostler/" + part;
  if (networks_.contains(id)) return nullptr;
  model::NewNetworkConfig& config = *networks_[id].mutable_config()->mutable_new_network();
  config.set_network(global_path(cluster_.project(), "networks", cloud_name(cluster_.name(), part, 46)));
  networks_[id].mutable_network()->set_network(config.network());
  if (mtu != 0) config.mutable_options()->set_mtu(mtu);
  return &config;
}

std::string NetworkPlanner::main_network() {
  if (main_id_.empty()) {
    start_network("net", 0, main_id_);
    complete(networks_[main_id_], "10.0.0.0/16");
  }
  return main_id_;
}

std::string NetworkPlanner::undeclared_network(const std::string& subnetwork) {
  networks_[subnetwork].mutable_config()->mutable_existing_network()->set_subnetwork(subnetwork);
  networks_[subnetwork].mutable_network()->set_subnetwork(subnetwork);
  return subnetwork;
}

void NetworkPlanner::add_family_interfaces(model::InstanceOptions& options, const std::string& machine_type,
                                           const std::string& zone) {
  const MachineFamily& family = family_of(machine_type);
  const std::string_view region = region_of(zone);
  const bool metal = machine_type.ends_with("-metal");
  const auto add_interface = [&](const std::string& id, const char* type) -> model::NetworkInterface& {
    model::NetworkInterface& interface = *options.add_network_interfaces();
    interface.set_network_id(id);
    interface.set_nic_type(type);
    return interface;
  };
  const char* const usual_type = metal ? "IDPF" : needs_gvnic(machine_type) ? "GVNIC" : "";
  add_interface(main_network(), usual_type);

  std::string id;
  for (int i = 1; i <= family.extra_gvnics; ++i) {
    const bool for_gpus = family.rdma_profile.empty();
    const std::string part = fmt::format("{}-{}{}", for_gpus ? "gpu" : "gvnic", i,
                                         region == cluster_.cloud().region() ? "" : fmt::format("-{}", region));
    if (auto* made = start_network(part, family.extra_mtu, id))
      add_subnetwork(*made, "subnet", region, fmt::format("10.{}.0.0/16", (for_gpus ? 200 : 220) + i));
    add_interface(id, usual_type);
  }
  if (family.rdma_profile.empty()) return;

  // All eight, so that A4X machines can share the network with those that have more interfaces.
  const bool falcon = family.rdma_profile == "falcon";
  if (auto* made = start_network(fmt::format("{}-{}", family.rdma_profile, zone), kLargestMtu, id)) {
    made->mutable_options()->set_network_profile(
        global_path(cluster_.project(), "networkProfiles", fmt::format("{}-vpc-{}", zone, family.rdma_profile)));
    for (int i = 0; i < (metal ? 0 : falcon ? 1 : 8); ++i)
      add_subnetwork(*made, std::to_string(i), region,
                     falcon ? "192.168.0.0/16" : fmt::format("192.168.{}.0/19", 32 * i));
  }
  for (int i = 0; i < family.rdma_interfaces; ++i) {
    model::NetworkInterface& interface = add_interface(id, falcon ? "IRDMA" : "MRDMA");
    if (metal) interface.set_stack_type("IPV6_ONLY");
    if (!metal) interface.set_subnetwork(networks_[id].config().new_network().subnetworks(i).name());
  }
}

void NetworkPlanner::connect(model::InstanceOptions& options, const std::string& machine_type,
                             const std::string& zone) {
  if (options.network_interfaces().empty()) add_family_interfaces(options, machine_type, zone);
  const std::string_view region = region_of(zone);
  for (model::NetworkInterface& interface : *options.mutable_network_interfaces()) {
    if (interface.network_id().empty())
      interface.set_network_id(undeclared_network(full_subnetwork(interface.subnetwork(), cluster_.project(), region)));
    interface.set_subnetwork(subnetwork_in(networks_[interface.network_id()], region, interface.subnetwork()));
  }
}

void NetworkPlanner::connect(model::StorageResource& storage) {
  const model::StorageResourceConfig& config = storage.config();
  if (!config.has_new_filestore() && !config.has_new_lustre() && !config.has_new_nfs_server()) return;
  if (storage.network_id().empty()) storage.set_network_id(main_network());
  model::NetworkResource& network = networks_[storage.network_id()];
  if (config.has_new_filestore() && config.new_filestore().options().connect_mode().empty()) {
    // Direct peering cannot reach into a Shared VPC.
    const bool shared = !network.config().has_new_network() &&
                        path_part(network.network().subnetwork(), "projects") != cluster_.project();
    storage.mutable_config()->mutable_new_filestore()->mutable_options()->set_connect_mode(
        shared ? "PRIVATE_SERVICE_ACCESS" : "DIRECT_PEERING");
  }
  const bool needs_access =
      config.has_new_lustre() || config.new_filestore().options().connect_mode() == "PRIVATE_SERVICE_ACCESS";
  if (!needs_access || !network.config().has_new_network() || !network.private_service_access().empty()) return;
  network.add_private_service_access()->set_address(kServiceRange);
  complete(network, "");
  add_rule(network, "lustre", cluster_tag(cluster_.name()), {"988", "6988"})
      .add_source_ranges(fmt::format("{}/16", kServiceRange));
}

void NetworkPlanner::add_firewall_rules() {
  const std::string tag = cluster_tag(cluster_.name());
  Ids primary;
  Ids open;
  for (const resolved::MachineGroup* group : machine_groups(cluster_)) {
    const model::NetworkInterface& first = group->cloud().options().network_interfaces(0);
    primary.insert(first.network_id());
    if (std::ranges::count(group->cloud().network_tags(), public_tag(cluster_.name())) > 0)
      open.insert(first.network_id());
  }
  for (auto& [id, network] : networks_) {
    // A RoCE network takes no rules, and one that is not the cluster's gets only those of the file.
    if (!network.config().has_new_network() || profile_of(network).find("roce") != std::string::npos) continue;
    model::FirewallRule& internal = add_rule(network, "internal", tag, {});
    internal.add_allow()->set_protocol("udp");
    internal.add_allow()->set_protocol("icmp");
    internal.add_source_tags(tag);
    if (primary.contains(id)) add_rule(network, "iap-ssh", tag, {"22"}).add_source_ranges(kIapRange);
    if (open.contains(id)) add_rule(network, "ssh", public_tag(cluster_.name()), {"22"}).add_source_ranges("0.0.0.0/0");
  }
}

}  // namespace hostler
