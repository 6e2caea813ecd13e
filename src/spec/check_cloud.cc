#include <fmt/core.h>

#include "base/error.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/cloud_networks.h"
#include "spec/compute.h"
#include "spec/machine_families.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/resolve.h"

namespace hostler {
namespace {

using TextMap = google::protobuf::Map<std::string, std::string>;

bool is_lower_word(std::string_view text, std::string_view punctuation) {
  return is_word(text, punctuation) && lower(text) == text;
}

void check_name(const std::string& path, std::string_view name, Checker& check) {
  if (is_label(name) && name.size() <= kLongestLabel) return;
  check.fault(path, fmt::format("Google Cloud takes no name {}; use at most {} lower-case letters, digits and -, and "
                                "start with a letter",
                                quote(name), kLongestLabel));
}

void check_zone(const std::string& path, const std::string& zone, Checker& check) {
  if (!zone.empty() && region_of(zone).empty())
    check.fault(path, quote(zone) + " is not a zone, such as us-central1-a");
}

void check_labels(const std::string& path, const TextMap& labels, Checker& check) {
  constexpr size_t kMostLabels = 58;
  if (labels.size() > kMostLabels) check.fault(path, fmt::format("may have {} labels beside hostler's", kMostLabels));
  for (const std::string& key : keys_of(labels)) {
    const std::string& value = labels.at(key);
    if (key.starts_with("hostler-")) {
      check.fault(element(path, key), "labels that start with hostler- mark what a cluster owns; choose another key");
    } else if (!is_lower_word(key, "-_") || !is_label(key.substr(0, 1)) ||
               (!value.empty() && !is_lower_word(value, "-_")) || std::max(key.size(), value.size()) > kLongestLabel) {
      check.fault(element(path, key),
                  "a label's key and value have at most 63 lower-case letters, digits, - and _, and the key starts "
                  "with a letter");
    }
  }
}

void check_metadata(const std::string& path, const TextMap& metadata, bool has_users, Checker& check) {
  for (const char* key : {"startup-script", "startup-script-url", "enable-guest-attributes"}) {
    if (metadata.contains(key))
      check.fault(element(path, key), "is hostler's own; a script of yours goes in startupScript or runners");
  }
  if (has_users && metadata.contains("enable-oslogin") && lower(metadata.at("enable-oslogin")) == "true")
    check.fault(element(path, "enable-oslogin"), "OS Login gives the users, and so does `users`; remove one of them");
}

template <typename Group>
void check_given_group(const std::string& path, const Group& group, const model::Cluster& spec, Checker& check) {
  check_labels(path + ".labels", group.labels(), check);
  check_metadata(path + ".instanceOptions.metadata", group.instance_options().metadata(), !spec.users().empty(), check);
}

// What needs no default.
void check_given(const model::Cluster& spec, Checker& check) {
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  if (spec.project().empty()) {
    check.fault("project", "is required on the gce provider; add it to the file, or pass --project");
  } else if (!is_lower_word(spec.project(), "-.:") || !is_label(spec.project().substr(0, 1))) {
    check.fault("project", quote(spec.project()) + " is not a project's id, such as my-project-123");
  }
  if (spec.zone().empty()) check.fault("zone", "is required on the gce provider; add it to the file, or pass --zone");
  check_zone("controller.zone", spec.controller().zone(), check);
  check_zone("orchestrator.slurm.loginNodes.zone", slurm.login_nodes().zone(), check);
  check_labels("labels", spec.labels(), check);
  if (spec.SerializeAsString().find("${hostler:range}") != std::string::npos)
    check.fault("networkResources",
                "a script or a setting uses a range of addresses that only the cloud knows; write the range out");
  check_given_group("controller", spec.controller(), spec, check);
  check_given_group("orchestrator.slurm.loginNodes", slurm.login_nodes(), spec, check);
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    check_given_group(element("orchestrator.slurm.nodeSets", i) + ".computeInstance",
                      slurm.node_sets(i).compute_instance(), spec, check);
  }
  for (const std::string& id : keys_of(spec.compute_resources()))
    check_zone(element("computeResources", id), compute_of(spec, spec.compute_resources().at(id)).zone, check);
  for (const std::string& id : keys_of(spec.images())) {
    const std::string path = element("images", id);
    const model::ImageBuild& image = spec.images().at(id);
    check_given_group(path, image, spec, check);
    check_zone(path + ".zone", image.zone(), check);
    if (!image.family().empty()) check_name(path + ".family", image.family(), check);
    if (!image.name().empty()) check_name(path + ".name", image.name(), check);
    try {
      if (!image.gpus().empty()) with_gpus({}, image.gpus());
    } catch (const Error& error) {
      check.fault(path + ".gpus", error.what());
    }
  }
  for (const std::string& id : keys_of(spec.service_accounts())) {
    const std::string& name = spec.service_accounts().at(id).account_id();
    if (is_label(name) && name.size() >= 6 && name.size() <= 30) continue;
    check.fault(element("serviceAccounts", id) + ".accountId",
                quote(name) + " must be 6 to 30 lower-case letters, digits and -, and start with a letter");
  }
  if (slurm.login_nodes().enable_os_login() && !spec.users().empty()) {
    check.fault(
        "orchestrator.slurm.loginNodes.enableOsLogin",
        "OS Login gives the users, with ids of its own, and so does `users`; set it to false, or remove `users`");
  }
}

class ResolvedChecker {
 public:
  ResolvedChecker(const model::Cluster& spec, Checker& check) : spec_(spec), check_(check) {}

  void check_all() {
    check_group("controller", "", cluster_.controller());
    check_disk("controller.stateDisk.type", cluster_.controller().machine_type(), cloud_.state_disk().type());
    check_group("orchestrator.slurm.loginNodes", "", cluster_.login());
    for (int i = 0; i < cluster_.node_sets_size(); ++i)
      check_group(element("orchestrator.slurm.nodeSets", i), ".computeInstance", cluster_.node_sets(i));
    for (const std::string& id : keys_of(spec_.network_resources())) check_network(id, cloud_.networks().at(id));
    for (const resolved::Storage& storage : cluster_.storage()) {
      if (cloud_.storage().contains(storage.id())) check_storage(storage, cloud_.storage().at(storage.id()));
    }
    for (const std::string& id : keys_of(cloud_.images())) {
      const resolved::MachineGroup builder = builder_group(cluster_, cloud_.images().at(id));
      check_interfaces(element("images", id), builder);
      if (constexpr size_t kLargestBuild = 180'000; cloud_.images().at(id).ByteSizeLong() > kLargestBuild)
        check_.fault(element("images", id),
                     "its scripts and files must fit in 180 KB of metadata; fetch large files from a bucket");
      check_disk(element("images", id) + ".disk.type", builder.machine_type(), builder.cloud().boot_disk().type());
    }
  }

 private:
  void check_disk(const std::string& path, const std::string& machine_type, const std::string& type) {
    if (takes_disk(machine_type, type)) return;
    check_.fault(
        path, fmt::format("{} machines take no {} disk; use {}", machine_type, type, default_disk_type(machine_type)));
  }

  void check_interfaces(const std::string& path, const resolved::MachineGroup& group) {
    for (const model::NetworkInterface& interface : group.cloud().options().network_interfaces()) {
      if (!interface.subnetwork().empty()) continue;
      return check_.fault(path, fmt::format("its zone is {}, and the network {} has no such subnetwork in that region; "
                                            "choose a zone of {}, or give the network a subnetwork there",
                                            group.zone(), last_name(interface.network_id()), cloud_.region()));
    }
  }

  void check_zones(const std::string& path, const resolved::MachineGroup& group) {
    const auto& interfaces = group.cloud().options().network_interfaces();
    const bool rdma = std::ranges::any_of(interfaces, [](const auto& one) { return one.nic_type().ends_with("RDMA"); });
    Ids zones(group.cloud().placement().zones().begin(), group.cloud().placement().zones().end());
    for (const resolved::Offer& offer : group.offers()) zones.insert(offer.zone());
    for (const std::string& zone : zones) {
      if (zone == group.zone() || (!rdma && region_of(zone) == region_of(group.zone()))) continue;
      check_.fault(path, fmt::format("its machines cannot also be in {}, since their {}", zone,
                                     rdma ? "RDMA network is bound to " + group.zone()
                                          : fmt::format("subnetwork is in {}", region_of(group.zone()))));
    }
  }

  void check_group(const std::string& path, const char* part, const resolved::MachineGroup& group) {
    const std::string instance = path + part;
    const resolved::CloudInstance& cloud = group.cloud();
    check_interfaces(path, group);
    check_zones(path, group);
    check_disk(instance + ".bootDisk.type", group.machine_type(), cloud.boot_disk().type());
    for (int i = 0; i < cloud.options().additional_disks_size(); ++i) {
      check_disk(element(instance + ".instanceOptions.additionalDisks", i) + ".type", group.machine_type(),
                 cloud.options().additional_disks(i).type());
    }
    check_.in_range(instance + ".bootDisk.sizeGb", cloud.boot_disk().size_gb(), 10, 65'536);
    const std::string release = slurm_release_of(cloud.boot_disk().image());
    if (release_.empty()) release_ = release;
    if (!release.empty() && release != release_) {
      check_.fault(instance + ".bootDisk.image",
                   fmt::format("this image has Slurm {}, and the cluster has {}; all its machines need one release",
                               release, release_));
    }
  }

  // Marks are looked for in the cluster's project alone, so nothing may be made elsewhere.
  void check_own(const std::string& path, const std::string& name) {
    check_name(path, last_name(name), check_);
    if (const std::string project = path_part(name, "projects"); project != cluster_.project()) {
      check_.fault(path, fmt::format("is in the project {}, and the cluster in {}; a cluster makes things in its own "
                                     "project only, so change one of the two",
                                     quote(project), cluster_.project()));
    }
    if (!names_.insert(name).second) check_.fault(path, "another resource of the file is also called " + quote(name));
  }

  void check_network(const std::string& id, const model::NetworkResource& network) {
    const std::string path = element("networkResources", id);
    const std::string& name = network.network().network();
    if (network.config().has_new_network()) check_own(path + ".config.newNetwork.network", name);
    const auto& subnetworks = spec_.network_resources().at(id).config().new_network().subnetworks();
    for (int i = 0; i < subnetworks.size(); ++i)
      check_name(element(path + ".config.newNetwork.subnetworks", i) + ".name", subnetworks[i].name(), check_);
    for (int i = 0; i < spec_.network_resources().at(id).firewall_rules_size(); ++i) {
      const std::string rule = network.firewall_rules(i).name();
      check_own(element(path + ".firewallRules", i) + ".name",
                global_path(path_part(name, "projects"), "firewalls", rule));
    }
    for (int i = 0; i < spec_.network_resources().at(id).private_service_access_size(); ++i) {
      check_own(element(path + ".privateServiceAccess", i),
                global_path(path_part(name, "projects"), "addresses", network.private_service_access(i).name()));
    }
  }

  void check_storage(const resolved::Storage& storage, const model::StorageResource& resource) {
    const std::string path = element("storageResources", storage.id());
    const model::StorageResourceConfig& config = resource.config();
    check_labels(path + ".labels", spec_.storage_resources().at(storage.id()).labels(), check_);
    if (config.has_new_filestore()) check_own(path + ".config.newFilestore.filestore", storage.resource());
    if (config.has_new_lustre()) check_own(path + ".config.newLustre.lustre", storage.resource());
    if (config.new_filestore().file_shares_size() > 1)
      check_.fault(path + ".config.newFilestore.fileShares", "a Filestore has one file share");
    const std::string& bucket = storage.resource();
    const size_t length = bucket.size() + (storage.random_suffix() ? 9 : 0);
    if (config.has_new_bucket() && (!is_lower_word(bucket, "-_.") || length < 3 || length > kLongestLabel)) {
      check_.fault(path + ".config.newBucket.bucket",
                   quote(bucket) + " must be 3 to 63 lower-case letters, digits, -, _ and .");
    }
    if (!config.has_new_nfs_server()) return;
    const std::string at = path + ".config.newNfsServer";
    const model::NewNfsServerConfig& server = config.new_nfs_server();
    check_name(at + ".server", server.server(), check_);
    if (!server.remote_mount().starts_with("/exports/") || server.remote_mount().find("..") != std::string::npos)
      check_.fault(at + ".remoteMount", "must be a folder under /exports, where the server has its disk");
    check_metadata(at + ".metadata", server.metadata(), false, check_);
    check_interfaces(at, nfs_server_group(cluster_, resource));
    check_disk(at + ".diskType", server.machine_type(), server.disk_type());
  }

  const model::Cluster& spec_;
  Checker& check_;
  const resolved::Cluster cluster_ = resolve(spec_, {}).cluster;
  const resolved::Cloud& cloud_ = cluster_.cloud();
  std::string release_ = spec_.orchestrator().slurm().controller_version();
  Ids names_;
};

}  // namespace

void add_cloud_faults(const model::Cluster& spec, Faults& faults) {
  Checker check;
  const model::Cluster complete = with_cloud_defaults(spec);
  check_zone("zone", spec.zone(), check);
  check_given(complete, check);
  std::ranges::move(check.take_faults(), std::back_inserter(faults));
  if (!faults.empty()) return;
  Checker later;
  ResolvedChecker(complete, later).check_all();
  faults = later.take_faults();
}

}  // namespace hostler
