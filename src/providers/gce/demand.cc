#include "providers/gce/demand.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "spec/checker.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

using Group = resolved::MachineGroup;

std::string disk_metric(const std::string& type) {
  if (type == "pd-standard") return "DISKS_TOTAL_GB";
  return type == "hyperdisk-balanced"                ? "HDB_TOTAL_GB"
         : type == "pd-ssd" || type == "pd-balanced" ? "SSD_TOTAL_GB"
                                                     : "";
}

std::string cpu_metric(const std::string& type) {
  const std::string family = type.substr(0, type.find('-'));
  return family == "n1" || family == "e2" || family == "custom" ? "CPUS" : absl::AsciiStrToUpper(family) + "_CPUS";
}

std::string gpu_metric(const Group& group) {
  if (group.machine_type().starts_with("a2-ultragpu")) return "NVIDIA_A100_80GB_GPUS";
  return fmt::format("NVIDIA_{}_GPUS", absl::AsciiStrToUpper(group.shape().gpu_type()));
}

void add_group(const Group& group, Demand& demand) {
  const int64_t all = group.static_count() + group.dynamic_count();
  const std::string region(region_of(group.zone()));
  const auto add = [&](const std::string& scope, const std::string& metric, int64_t each, Amount count) {
    if (metric.empty() || each == 0) return;
    demand[scope][metric].least += each * count.least;
    demand[scope][metric].most += each * count.most;
  };
  const Amount count{group.static_count(), all};
  const resolved::CloudInstance& cloud = group.cloud();
  add(region, "INSTANCES", 1, count);
  add(region, "IN_USE_ADDRESSES", cloud.options().network_interfaces(0).public_ip() ? 1 : 0, count);
  add(region, disk_metric(cloud.boot_disk().type()), cloud.boot_disk().size_gb(), count);
  for (const model::Disk& disk : cloud.options().additional_disks())
    add(region, disk_metric(disk.type()), disk.size_gb(), count);

  // A reservation has taken its quota already.
  const resolved::Offer first = group.offers().empty() ? resolved::Offer() : group.offers(0);
  if (first.provisioning_model() == resolved::RESERVATION_BOUND || !cloud.placement().future_reservation().empty())
    return;
  const Amount bought{group.offers_size() > 1 ? 0 : count.least,
                      first.has_max_nodes() ? std::min<int64_t>(all, first.max_nodes()) : all};
  const bool preemptible =
      first.provisioning_model() == resolved::SPOT || first.provisioning_model() == resolved::FLEX_START;
  const std::string prefix = preemptible ? "PREEMPTIBLE_" : "";
  // All its vCPUs count, however few of them Slurm is given.
  const int cpus = shape_of(group.machine_type()).cpus();
  add(region, prefix + cpu_metric(group.machine_type()), cpus, bought);
  add(region, prefix + gpu_metric(group), group.shape().gpu_count(), bought);
  add("", "GPUS_ALL_REGIONS", group.shape().gpu_count(), bought);
  if (!preemptible && group.shape().gpu_count() == 0) add("", "CPUS_ALL_REGIONS", cpus, bought);
}

std::string way_of(const resolved::Offer& offer) {
  switch (offer.provisioning_model()) {
    case resolved::SPOT:
      return "Spot";
    case resolved::FLEX_START:
      return "Flex-start";
    case resolved::RESERVATION_BOUND:
      return "reservation " + path_part(offer.reservation(), "reservations");
    default:
      return "on demand";
  }
}

// "n2-standard-4 (100 GB pd-balanced)"
std::string machine_text(const Group& group) {
  const resolved::CloudInstance& cloud = group.cloud();
  Strings parts;
  if (!cloud.attached_gpu_type().empty())
    parts.push_back(fmt::format("{} {}", group.shape().gpu_count(), cloud.attached_gpu_type()));
  const auto add_disk = [&](int64_t size, const std::string& type) {
    parts.push_back(size > 0 ? fmt::format("{} GB {}", size, type) : type);
  };
  add_disk(cloud.boot_disk().size_gb(), cloud.boot_disk().type());
  for (const model::Disk& disk : cloud.options().additional_disks()) add_disk(disk.size_gb(), disk.type());
  if (cloud.options().network_interfaces(0).public_ip()) parts.emplace_back("public address");
  if (cloud.options().bandwidth_tier() == "tier_1_enabled") parts.emplace_back("Tier_1 networking");
  return fmt::format("{} ({})", group.machine_type(), join(parts, ", "));
}

std::string group_item(const Group& group) {
  Strings ways;
  for (const resolved::Offer& offer : group.offers()) {
    if (std::ranges::count(ways, way_of(offer)) == 0) ways.push_back(way_of(offer));
  }
  const int most = group.static_count() + group.dynamic_count();
  const std::string count =
      group.dynamic_count() == 0 ? std::to_string(most) : fmt::format("{} to {}", group.static_count(), most);
  return fmt::format("{}: {} of {}, {}", group.id(), count, machine_text(group),
                     ways.empty() ? "on demand" : join(ways, ", then "));
}

void add_storage_items(const resolved::Cluster& cluster, Strings& items) {
  using Filestore = model::NewFilestoreConfig;
  Ids servers;
  for (const std::string& id : keys_of(cluster.cloud().storage())) {
    const model::StorageResource& resource = cluster.cloud().storage().at(id);
    const model::StorageResourceConfig& config = resource.config();
    const Filestore& filestore = config.new_filestore();
    const model::NewNfsServerConfig& server = config.new_nfs_server();
    if (config.has_new_filestore()) {
      items.push_back(fmt::format("storage {}: Filestore, {} GiB, {}", id, filestore.file_shares(0).capacity_gb(),
                                  filestore.tier() != 0 ? Filestore::Tier_Name(filestore.tier())
                                                        : Filestore::LegacyTier_Name(filestore.legacy_tier())));
    } else if (config.has_new_lustre()) {
      items.push_back(fmt::format("storage {}: Managed Lustre, {} GiB", id, config.new_lustre().capacity_gb()));
    } else if (config.has_new_bucket()) {
      const int caches = config.new_bucket().options().cache_zones_size();
      items.push_back(
          fmt::format("storage {}: a bucket{}, by use", id, caches > 0 ? " with " + counted(caches, "cache") : ""));
    } else if (config.has_new_nfs_server() && servers.insert(server.server()).second) {
      items.push_back(fmt::format("storage {}: an NFS server, {}, and {} GB {} for its files", id,
                                  machine_text(nfs_server_group(cluster, resource)), server.disk_size_gb(),
                                  server.disk_type()));
    }
  }
}

}  // namespace

Demand demand_of(const resolved::Cluster& cluster) {
  Demand demand;
  const resolved::Cloud& cloud = cluster.cloud();
  const auto add = [&](const std::string& scope, const std::string& metric, int64_t count) {
    if (metric.empty() || count == 0) return;
    demand[scope][metric].least += count;
    demand[scope][metric].most += count;
  };
  for (const Group* group : machine_groups(cluster)) add_group(*group, demand);
  add(std::string(region_of(cluster.controller().zone())), disk_metric(cloud.state_disk().type()),
      cloud.state_disk().size_gb());
  for (const auto& [id, network] : cloud.networks()) {
    add("", "NETWORKS", network.config().has_new_network() ? 1 : 0);
    add("", "SUBNETWORKS", network.config().new_network().subnetworks_size());
    add("", "FIREWALLS", network.firewall_rules_size());
  }
  Ids servers;
  for (const auto& [id, storage] : cloud.storage()) {
    const model::NewNfsServerConfig& server = storage.config().new_nfs_server();
    if (!storage.config().has_new_nfs_server() || !servers.insert(server.server()).second) continue;
    add_group(nfs_server_group(cluster, storage), demand);
    add(std::string(region_of(server.zone())), disk_metric(server.disk_type()), server.disk_size_gb());
  }
  return demand;
}

Strings billed_items(const resolved::Cluster& cluster) {
  const resolved::Cloud& cloud = cluster.cloud();
  Strings items;
  for (const Group* group : machine_groups(cluster)) items.push_back(group_item(*group));
  items.insert(items.begin() + 1, fmt::format("the controller's state: {} GB {}", cloud.state_disk().size_gb(),
                                              cloud.state_disk().type()));
  add_storage_items(cluster, items);
  for (const std::string& id : keys_of(cloud.images())) {
    items.push_back(fmt::format("image {}: its storage, and {} while it is built", id,
                                machine_text(builder_group(cluster, cloud.images().at(id)))));
  }
  Strings gateways;
  int addresses = 0;
  for (const std::string& id : keys_of(cloud.networks())) {
    const model::NewNetworkConfig& network = cloud.networks().at(id).config().new_network();
    if (!network.options().cloud_nat()) continue;
    gateways.emplace_back(last_name(network.network()));
    addresses += network.options().ips_per_nat();
  }
  if (!gateways.empty()) {
    items.push_back(fmt::format("Cloud NAT for {}{}", join(gateways, ", "),
                                addresses > 0 ? fmt::format(", with {} public addresses", addresses) : ""));
  }
  items.emplace_back("a bucket that holds the hostler program, and network traffic");
  return items;
}

}  // namespace hostler::gce
