#include <fmt/core.h>

#include "spec/checker.h"
#include "spec/cidr.h"
#include "spec/names.h"

namespace hostler {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;

void check_range(const std::string& path, const std::string& range, Checker& check) {
  if (!is_address_range(range)) check.fault(path, quote(range) + " is not a range of addresses, such as 10.0.0.0/24");
}

void check_ranges(const std::string& path, const Texts& ranges, Checker& check) {
  for (int i = 0; i < ranges.size(); ++i) check_range(element(path, i), ranges[i], check);
}

bool is_port_range(const std::string& text) {
  const Strings ends = split(text, '-');
  return !ends.empty() && ends.size() <= 2 && std::ranges::all_of(ends, [](const std::string& end) {
    return parse_int(end).value_or(INT64_MAX) <= UINT16_MAX;
  });
}

void check_traffic(const std::string& path, const model::FirewallRule::Traffic& traffic, Checker& check) {
  check.resource_name(path + ".protocol", traffic.protocol());
  for (int i = 0; i < traffic.ports_size(); ++i) {
    if (is_port_range(traffic.ports(i))) continue;
    check.fault(element(path + ".ports", i), quote(traffic.ports(i)) + " is not a port or a range, such as 6817-6830");
  }
}

void check_firewall_rule(const std::string& path, const model::FirewallRule& rule, Checker& check) {
  check.resource_name(path + ".name", rule.name());
  check.in_range(path + ".priority", rule.priority(), 0, UINT16_MAX);
  check_ranges(path + ".sourceRanges", rule.source_ranges(), check);
  check_ranges(path + ".destinationRanges", rule.destination_ranges(), check);
  if (rule.allow().empty() == rule.deny().empty()) check.fault(path, "needs either allow or deny");
  for (int i = 0; i < rule.allow_size(); ++i) check_traffic(element(path + ".allow", i), rule.allow(i), check);
  for (int i = 0; i < rule.deny_size(); ++i) check_traffic(element(path + ".deny", i), rule.deny(i), check);
  check.one_of(path + ".logMetadata", rule.log_metadata(), {"INCLUDE_ALL_METADATA", "EXCLUDE_ALL_METADATA"});
}

void check_new_network(const std::string& path, const model::NewNetworkConfig& network, Checker& check) {
  Ids names;
  for (int i = 0; i < network.subnetworks_size(); ++i) {
    const std::string at = element(path + ".subnetworks", i);
    const model::Subnetwork& subnetwork = network.subnetworks(i);
    check.resource_name(at + ".name", subnetwork.name());
    check.optional_resource_name(at + ".region", subnetwork.region());
    if (!names.insert(subnetwork.region() + "/" + subnetwork.name()).second) {
      check.fault(at + ".name", "another subnetwork is also called " + quote(subnetwork.name()));
    }
    if (subnetwork.stack_type() != "IPV6_ONLY" && check.required(at + ".ipRange", !subnetwork.ip_range().empty())) {
      check_range(at + ".ipRange", subnetwork.ip_range(), check);
    }
    check.one_of(at + ".stackType", subnetwork.stack_type(), {"IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"});
    check.one_of(at + ".ipv6AccessType", subnetwork.ipv6_access_type(), {"INTERNAL", "EXTERNAL"});
    for (const std::string& name : keys_of(subnetwork.secondary_ranges())) {
      check_range(element(at + ".secondaryRanges", name), subnetwork.secondary_ranges().at(name), check);
    }
  }
  const model::NetworkOptions& options = network.options();
  if (options.mtu() != 0) check.in_range(path + ".options.mtu", options.mtu(), 1300, 8896);
  check.one_of(path + ".options.routingMode", options.routing_mode(), {"GLOBAL", "REGIONAL"});
  check.in_range(path + ".options.ipsPerNat", options.ips_per_nat(), 0, 300);
  if (options.cloud_nat() && !options.cloud_router()) {
    check.fault(path + ".options.cloudNat", "Cloud NAT needs a Cloud Router; switch both on, or both off");
  }
}

void check_network(const std::string& path, const model::NetworkResource& network, Checker& check) {
  check_new_network(path + ".config.newNetwork", network.config().new_network(), check);
  for (int i = 0; i < network.firewall_rules_size(); ++i) {
    check_firewall_rule(element(path + ".firewallRules", i), network.firewall_rules(i), check);
  }
  for (int i = 0; i < network.private_service_access_size(); ++i) {
    const std::string at = element(path + ".privateServiceAccess", i);
    const model::PrivateServiceAccess& access = network.private_service_access(i);
    check.optional_resource_name(at + ".service", access.service());
    check.optional_resource_name(at + ".name", access.name());
    if (!access.address().empty()) check_range(at + ".address", access.address(), check);
    if (access.prefix_length() != 0) check.in_range(at + ".prefixLength", access.prefix_length(), 8, 29);
  }
}

void check_filestore_options(const std::string& path, const model::NewFilestoreConfig& filestore, Checker& check) {
  using Filestore = model::NewFilestoreConfig;
  if (filestore.legacy_tier() != Filestore::LEGACY_TIER_UNSPECIFIED &&
      filestore.tier() != Filestore::TIER_UNSPECIFIED) {
    check.fault(path + ".legacyTier", "cannot be given together with tier; keep one");
  }
  const bool basic = filestore.legacy_tier() == Filestore::BASIC_HDD || filestore.legacy_tier() == Filestore::BASIC_SSD;
  if (basic && filestore.protocol() == Filestore::NFSV41) {
    check.fault(path + ".protocol", "the basic tiers do not offer NFS 4.1");
  }
  const model::FilestoreOptions& options = filestore.options();
  check.one_of(path + ".options.connectMode", options.connect_mode(),
               {"DIRECT_PEERING", "PRIVATE_SERVICE_ACCESS", "PRIVATE_SERVICE_CONNECT"});
  if (options.connect_mode() != "PRIVATE_SERVICE_ACCESS" && !options.reserved_ip_range().empty()) {
    const int prefix = Cidr::parse(options.reserved_ip_range()).value_or(Cidr()).prefix;
    if (prefix != 24 && prefix != 29) {
      check.fault(path + ".options.reservedIpRange", "with direct peering, this must be a /24 or a /29 of addresses");
    }
  }
  for (int i = 0; i < options.exports_size(); ++i) {
    const std::string at = element(path + ".options.exports", i);
    check.one_of(at + ".accessMode", options.exports(i).access_mode(), {"READ_ONLY", "READ_WRITE"});
    check.one_of(at + ".squashMode", options.exports(i).squash_mode(), {"NO_ROOT_SQUASH", "ROOT_SQUASH"});
    check_ranges(at + ".ipRanges", options.exports(i).ip_ranges(), check);
  }
}

void check_nfs_server(const std::string& path, const model::NewNfsServerConfig& server, Checker& check) {
  check.resource_name(path + ".server", server.server());
  check.resource_name(path + ".remoteMount", server.remote_mount());
  check.optional_resource_name(path + ".zone", server.zone());
  if (!server.machine_type().empty()) check.machine_type(path + ".machineType", server.machine_type());
  check.in_range(path + ".diskSizeGb", server.disk_size_gb(), 0, INT64_MAX);
  check.in_range(path + ".bootDiskSizeGb", server.boot_disk_size_gb(), 0, INT64_MAX);
}

void check_storage(const std::string& path, const model::StorageResource& storage, const Ids& networks,
                   Checker& check) {
  const model::StorageResourceConfig& config = storage.config();
  if (!storage.network_id().empty()) {
    check.reference(path + ".networkId", storage.network_id(), networks, "network resource");
  }
  const model::DeletionProtection& protection = storage.deletion_protection();
  if (!protection.enabled() && !protection.reason().empty()) {
    check.fault(path + ".deletionProtection.reason", "is given, but the protection is not enabled; remove the reason");
  }
  check_filestore_options(path + ".config.newFilestore", config.new_filestore(), check);
  check.one_of(path + ".config.newBucket.options.publicAccessPrevention",
               config.new_bucket().options().public_access_prevention(), {"inherited", "enforced"});
  if (config.has_new_nfs_server()) check_nfs_server(path + ".config.newNfsServer", config.new_nfs_server(), check);
  if (config.has_controller_share()) {
    check.resource_name(path + ".config.controllerShare.name", config.controller_share().name());
  }
}

}  // namespace

void check_infrastructure(const model::Cluster& spec, Checker& check) {
  const Ids networks = keys_of(spec.network_resources());
  for (const std::string& id : networks) {
    check_network(element("networkResources", id), spec.network_resources().at(id), check);
  }
  for (const std::string& id : keys_of(spec.storage_resources())) {
    check_storage(element("storageResources", id), spec.storage_resources().at(id), networks, check);
  }
  for (const std::string& id : keys_of(spec.service_accounts())) {
    const std::string path = element("serviceAccounts", id);
    const model::NewServiceAccount& account = spec.service_accounts().at(id);
    check.resource_name(path + ".accountId", account.account_id());
    for (int i = 0; i < account.project_roles_size(); ++i) {
      check.resource_name(element(path + ".projectRoles", i), account.project_roles(i));
    }
  }
  for (int i = 0; i < spec.services_size(); ++i) check.resource_name(element("services", i), spec.services(i));
}

}  // namespace hostler
