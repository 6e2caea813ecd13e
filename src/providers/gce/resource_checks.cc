#include <fmt/core.h>

#include "base/slurm_ports.h"
#include "providers/gce/checks.h"
#include "providers/gce/controller.h"
#include "providers/gce/networks.h"
#include "providers/gce/storage.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/cloud_networks.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

using Group = resolved::MachineGroup;

Json require(Client& client, const Address& address, const std::string& fault, const std::string& remedy) {
  if (std::optional<Json> found = client.find(address.api, address.path)) return *found;
  throw Error(ErrorKind::kNotFound, fault, remedy);
}

Strings check_reservation(Project& project, const Group& group, const resolved::Offer& offer) {
  const Json reservation = read_reservation(project.client(), offer.reservation());
  const std::string name = path_part(offer.reservation(), "reservations");
  if (const std::string type = machine_type_of(reservation); !type.empty() && type != group.machine_type()) {
    throw Error(
        ErrorKind::kInvalid,
        fmt::format("{} holds {} machines, and the node set {} has {}", name, type, group.id(), group.machine_type()),
        fmt::format("Set its machineType to {}, or name another reservation.", type));
  }
  if (!reservation["specificReservationRequired"].flag()) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} is used automatically, and so takes no specific request", name),
                "Leave the reservation out: on-demand machines of its type take from it.");
  }
  if (!path_part(offer.reservation(), "reservationBlocks").empty()) {
    require(project.client(), {Api::kCompute, offer.reservation()}, "there is no " + offer.reservation(),
            fmt::format("`gcloud compute reservations blocks list {} --zone {}` lists them.", name, offer.zone()));
  }
  const int64_t held = reservation["specificReservation"]["count"].number();
  if (held == 0 || held >= group.static_count() || group.offers_size() > 1) return {};
  return {fmt::format("The reservation {} holds {}, and the node set {} has {}; the rest will wait.", name,
                      counted(held, "machine"), group.id(), counted(group.static_count(), "static node"))};
}

Strings check_image(Project& project, const std::string& image, const std::string& architecture) {
  const Json found = require(project.client(), {Api::kCompute, image}, "there is no image " + image,
                             fmt::format("`gcloud compute images list --project {} --no-standard-images` lists others, "
                                         "for bootDisk.image.",
                                         path_part(image, "projects")));
  const std::string own = lower(found["architecture"].text());
  if ((own != "arm64" && own != "x86_64") || own == architecture) return {};
  throw Error(ErrorKind::kInvalid, fmt::format("{} is for {}, and the machines are {}", image, own, architecture),
              "Name another in bootDisk.image.");
}

Strings check_trust(Project& project, const std::string& source) {
  constexpr const char* kConstraint = "constraints/compute.trustedImageProjects";
  Json policy;
  try {
    policy = project.client().send({.api = Api::kResourceManager,
                                    .path = fmt::format("projects/{}:getEffectiveOrgPolicy", project.id()),
                                    .body = {{"constraint", kConstraint}}})["listPolicy"];
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
    return {fmt::format("The trusted-image policy could not be checked: {}", error.what())};
  }
  const auto lists = [&](const char* key) {
    return std::ranges::any_of(policy[key].items(),
                               [&](const Json& value) { return value.text().ends_with("projects/" + source); });
  };
  const bool allowed =
      policy["allowedValues"].items().empty() ? policy["allValues"].text() != "DENY" : lists("allowedValues");
  if (allowed && !lists("deniedValues")) return {};
  throw Error(ErrorKind::kWrongState, fmt::format("the policy {} does not trust the images of {}", kConstraint, source),
              fmt::format("Ask for projects/{} to be added to it, or name a trusted image in bootDisk.image.", source));
}

bool lets_in(const Json& rule, int64_t port) {
  if (rule["direction"].text() == "EGRESS" || rule["disabled"].flag()) return false;
  const auto covers = [&](const Json& range) {
    const Strings ends = split(range.text(), '-');
    return parse_int(ends.front()) <= port && port <= parse_int(ends.back());
  };
  return std::ranges::any_of(rule["allowed"].items(), [&](const Json& traffic) {
    const std::string& protocol = traffic["IPProtocol"].text();
    return (protocol == "tcp" || protocol == "all") &&
           (traffic["ports"].items().empty() || std::ranges::any_of(traffic["ports"].items(), covers));
  });
}

// Firewall policies and other routes may do what is missed here, so these only warn.
Strings warn_of_main_subnetwork(Project& project, const Json& subnetwork, const model::NetworkResource& given) {
  const std::string network = resource_path(subnetwork["network"].text());
  const std::string host = path_part(network, "projects");
  const auto in_network = [&](Json::Items items) {
    std::erase_if(items, [&](const Json& item) { return resource_path(item["network"].text()) != network; });
    return items;
  };
  Strings warnings;
  try {
    Json::Items rules = in_network(project.client().list(Api::kCompute, global_path(host, "firewalls")));
    for (const model::FirewallRule& rule : given.firewall_rules())
      rules.push_back(firewall_body(project.mark(), network, rule));
    for (const auto& need : {std::pair{22, "SSH"}, std::pair{int{layout::kControllerPort}, "Slurm's traffic"}}) {
      if (std::ranges::any_of(rules, [&](const Json& rule) { return lets_in(rule, need.first); })) continue;
      warnings.push_back(fmt::format("No firewall rule of the network {} lets in {}; add one under its firewallRules.",
                                     last_name(network), need.second));
    }
    if (subnetwork["privateIpGoogleAccess"].flag()) return warnings;
    const Json::Items routers = in_network(
        project.client().list(Api::kCompute, regional_path(host, last_name(subnetwork["region"].text()), "routers")));
    if (std::ranges::none_of(routers, [](const Json& router) { return router.has("nats"); })) {
      warnings.push_back(
          fmt::format("The subnetwork {} has neither Private Google Access nor Cloud NAT, so a machine "
                      "without a public address cannot fetch hostler.",
                      subnetwork["name"].text()));
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDenied) throw;
  }
  return warnings;
}

Strings check_subnetwork(Project& project, const std::string& path, const model::NetworkResource& given, bool is_main) {
  const Json found =
      require(project.client(), {Api::kCompute, path}, "there is no subnetwork " + path,
              fmt::format("`gcloud compute networks subnets list-usable --project {}` lists them.", project.id()));
  const std::string& stated = given.network().network();
  if (const std::string real = resource_path(found["network"].text()); !stated.empty() && real != stated) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} is part of {}, not of {}", path, real, stated),
                "Correct one of the two.");
  }
  return is_main ? warn_of_main_subnetwork(project, found, given) : Strings();
}

Strings check_service_access(Project& project, const model::NetworkResource& given) {
  const std::string network = network_path(project, given);
  if (!project.client().get(Api::kCompute, network)["peerings"].items().empty()) return {};
  throw Error(ErrorKind::kWrongState, fmt::format("the storage needs private service access, and {} has none", network),
              "Add `privateServiceAccess: [{}]` to that network in the file, or ask its owner to set it up.");
}

// Buckets' names are shared by all of Google's customers. One in this project is found by the check of names.
Strings check_bucket_name(Project& project, const Address& bucket) {
  try {
    const std::optional<Json> found = project.client().find(bucket.api, bucket.path);
    if (!found || std::to_string((*found)["projectNumber"].number()) == project.number_of(project.id())) return {};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDenied || is_disabled_api(error)) throw;
  }
  throw Error(ErrorKind::kAlreadyExists, fmt::format("the bucket {} is another project's", last_name(bucket.path)),
              "Choose another name, or set options.randomSuffix.");
}

class Collector {
 public:
  explicit Collector(Project& project) : project_(project) {}

  void add_group(const Group& group) {
    Ids zones(group.cloud().placement().zones().begin(), group.cloud().placement().zones().end());
    zones.insert(group.zone());
    for (const resolved::Offer& offer : group.offers()) {
      zones.insert(offer.zone());
      if (offer.reservation().empty()) continue;
      add("reservation", fmt::format("{} for {} of {}", offer.reservation(), group.machine_type(), group.id()),
          [group, offer](Project& project) { return check_reservation(project, group, offer); });
    }
    for (const std::string& zone : zones) {
      add_offered("machineTypes", "machine-types", zone, group.machine_type());
      if (!group.cloud().attached_gpu_type().empty())
        add_offered("acceleratorTypes", "accelerator-types", zone, group.cloud().attached_gpu_type());
    }
    add_image(group.cloud().boot_disk().image(), group.shape().architecture());
    for (const model::NetworkInterface& interface : group.cloud().options().network_interfaces()) {
      const model::NetworkResource& network = project_.cloud().networks().at(interface.network_id());
      if (network.config().has_new_network()) continue;
      const bool is_main = &interface == &group.cloud().options().network_interfaces(0);
      add("network", interface.subnetwork(), [path = interface.subnetwork(), &network, is_main](Project& project) {
        return check_subnetwork(project, path, network, is_main);
      });
    }
  }

  void add_storage(const resolved::Storage& storage, const model::StorageResource& resource) {
    if (const std::optional<Address> address = address_of(project_.cluster(), storage); address && storage.existing()) {
      add("storage", storage.resource(), [address, name = storage.resource()](Project& project) {
        require(project.client(), *address, "there is no " + name, "Correct its name, or declare it as new storage.");
        return Strings();
      });
    }
    const model::StorageResourceConfig& config = resource.config();
    if (config.has_new_bucket() && !storage.random_suffix()) {
      add("names", "bucket " + storage.resource(),
          [bucket = *address_of(project_.cluster(), storage)](Project& project) {
            return check_bucket_name(project, bucket);
          });
    }
    if (!config.has_new_lustre() && config.new_filestore().options().connect_mode() != "PRIVATE_SERVICE_ACCESS") return;
    const model::NetworkResource& network = project_.cloud().networks().at(resource.network_id());
    if (!network.private_service_access().empty()) return;
    add("network", "private service access of " + resource.network_id(),
        [&network](Project& project) { return check_service_access(project, network); });
  }

  std::vector<Check> checks;

 private:
  void add(const char* kind, const std::string& subject, const std::function<Strings(Project&)>& look) {
    if (known_.insert(kind + subject).second)
      checks.push_back({kind, subject, [&project = project_, look] { return look(project); }});
  }

  void add_offered(const char* collection, const char* command, const std::string& zone, const std::string& type) {
    add("machine type", fmt::format("{} in {}", type, zone), [=](Project& project) {
      require(project.client(), {Api::kCompute, zonal_path(project.id(), zone, collection, type)},
              fmt::format("{} does not offer {}", zone, type),
              fmt::format("`gcloud compute {} list --filter=name={}` lists the zones that do.", command, type));
      return Strings();
    });
  }

  void add_image(const std::string& image, const std::string& architecture) {
    const std::string source = path_part(image, "projects");
    add("trusted images", source, [source](Project& project) { return check_trust(project, source); });
    for (const auto& [id, built] : project_.cloud().images()) {
      if (source == project_.id() && (last_name(image) == built.name() || last_name(image) == built.family())) return;
    }
    add("image", fmt::format("{} for {}", image, architecture),
        [=](Project& project) { return check_image(project, image, architecture); });
  }

  Project& project_;
  Ids known_;
};

}  // namespace

Json read_reservation(Client& client, const std::string& reservation) {
  const std::string path = reservation.substr(0, reservation.find("/reservationBlocks/"));
  return require(
      client, {Api::kCompute, path}, "there is no reservation " + path,
      fmt::format("`gcloud compute reservations list --project {}` lists them.", path_part(path, "projects")));
}

std::string machine_type_of(const Json& reservation) {
  return bare_machine_type(reservation["specificReservation"]["instanceProperties"]["machineType"].text());
}

std::vector<Check> resource_checks(Project& project) {
  const resolved::Cluster& cluster = project.cluster();
  Collector collector(project);
  for (const Group* group : machine_groups(cluster)) collector.add_group(*group);
  for (const auto& [id, image] : project.cloud().images()) collector.add_group(builder_group(cluster, image));
  for (const resolved::Storage& storage : cluster.storage()) {
    const auto resource = project.cloud().storage().find(storage.id());
    if (resource == project.cloud().storage().end()) continue;
    collector.add_storage(storage, resource->second);
    if (resource->second.config().has_new_nfs_server())
      collector.add_group(nfs_server_group(cluster, resource->second));
  }
  return std::move(collector.checks);
}

}  // namespace hostler::gce
