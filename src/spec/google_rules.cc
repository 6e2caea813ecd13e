#include "spec/google_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "spec/checker.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/google_checker.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler {
namespace {

using StorageConfigs = google::protobuf::RepeatedPtrField<model::StorageConfig>;

// Both are beginnings of names. The first row for a machine type is the one that holds.
struct DiskRule {
  std::string_view machine_types;
  std::string_view refused_disks;
  std::string_view allowed;
};

constexpr std::array<DiskRule, 3> kDiskRules{{
    {"h4d- c4- c4d- g4- a3-ultragpu- a4- a4x-", "pd-", "hyperdisk-balanced"},
    {"h3-", "pd-standard pd-ssd", "pd-balanced or hyperdisk-balanced"},
    {"c3- c3d- a3-", "pd-standard", "pd-balanced, pd-ssd or hyperdisk-balanced"},
}};

bool starts_with_any(std::string_view name, std::string_view beginnings) {
  return std::ranges::any_of(split(beginnings, ' '), [&](const std::string& start) { return name.starts_with(start); });
}

void check_disk_type(const GooglePart& part, std::string_view disk_type, const std::string& machine_type) {
  const auto* rule = std::ranges::find_if(
      kDiskRules, [&](const DiskRule& candidate) { return starts_with_any(machine_type, candidate.machine_types); });
  if (rule == kDiskRules.end() || !starts_with_any(disk_type, rule->refused_disks)) return;
  part.fault("type", fmt::format("cannot boot {} from {}; use {}", machine_type, quote(disk_type), rule->allowed));
}

// A disk type is zonal, which also keeps regional Persistent Disks from A3 Mega and A3 High.
template <typename Group>
void check_boot_disk(const GooglePart& group_part, const Group& group, const std::string& machine_type) {
  constexpr int kLeastGb = 10;
  if (!group.has_boot_disk()) return;
  const model::BootDisk& disk = group.boot_disk();
  const GooglePart part = group_part.within("bootDisk");
  if (disk.type().empty()) part.fault("type", "must give the boot disk a type, such as hyperdisk-balanced");
  part.name("type", disk.type(), {"TYPE", "projects/PROJECT/zones/ZONE/diskTypes/TYPE"});
  check_disk_type(part, last_name(disk.type()), machine_type);
  if (disk.size_gb() < kLeastGb) {
    part.fault("sizeGb", fmt::format("must have a boot disk of {} GB or more, not {}", kLeastGb, disk.size_gb()));
  }
}

Ids storage_ids(const StorageConfigs& configs) {
  Ids ids;
  for (const model::StorageConfig& config : configs) ids.insert(config.id());
  return ids;
}

class SlurmRules {
 public:
  SlurmRules(const model::Cluster& spec, std::string_view location, Faults& faults)
      : spec_(spec), slurm_(spec.orchestrator().slurm()), location_(location), faults_(faults) {}

  void check() {
    check_login();
    check_same_storage();
    for (int i = 0; i < slurm_.node_sets_size(); ++i) {
      const model::SlurmNodeSet& node_set = slurm_.node_sets(i);
      check_node_set(part(element("nodeSets", i), "node set " + quote(node_set.id())), node_set);
    }
    for (int i = 0; i < slurm_.partitions_size(); ++i) {
      const std::string& id = slurm_.partitions(i).id();
      if (!id.empty()) part(element("partitions", i), "partition " + quote(id)).id("id", id);
    }
  }

 private:
  GooglePart part(std::string_view field, std::string subject) const {
    return {faults_, location_, fmt::format("orchestrator.slurm.{}", field), std::move(subject)};
  }

  // Empty where only the reservation knows.
  std::string machine_type_of(const model::ComputeResource& resource) const {
    const Compute compute = compute_of(spec_, resource);
    return compute.type_assumed ? "" : bare_machine_type(compute.machine_type);
  }

  bool may_have_arm_nodes() const {
    return std::ranges::any_of(spec_.compute_resources(), [&](const auto& entry) {
      const auto shape = Checker().machine_type("", machine_type_of(entry.second));
      return !shape || shape->architecture() != shape_of(kDefaultLoginType).architecture();
    });
  }

  void check_login() {
    const model::SlurmLoginNodes& login = slurm_.login_nodes();
    const GooglePart nodes = part("loginNodes", "the login nodes");
    const std::string type = bare_machine_type(login.machine_type());
    nodes.required("count", login.has_count(), "1");
    nodes.required_zone(login.zone());
    nodes.required("machineType", !type.empty(), kDefaultLoginType);
    if (!type.empty() && !type.starts_with("n2-") && !(type.starts_with("c4a-") && may_have_arm_nodes())) {
      nodes.fault("machineType", fmt::format("must be N2 machines, such as n2-standard-4, or C4A beside Arm compute "
                                             "nodes, not {}",
                                             quote(type)));
    }
    check_boot_disk(nodes, login, type);
    check_home(nodes, login.storage_configs());
  }

  void check_node_set(const GooglePart& nodes, const model::SlurmNodeSet& node_set) {
    constexpr int kNodesOfRack = 18;
    const auto resource = spec_.compute_resources().find(node_set.compute_id());
    const std::string type = resource == spec_.compute_resources().end() ? "" : machine_type_of(resource->second);
    check_boot_disk(nodes.within("computeInstance"), node_set.compute_instance(), type);
    check_home(nodes, node_set.storage_configs());
    const int64_t fixed = node_set.static_node_count();
    const int64_t dynamic = node_set.max_dynamic_node_count();
    if (type.starts_with("a4x-") && (fixed % kNodesOfRack + dynamic % kNodesOfRack) % kNodesOfRack != 0) {
      nodes.fault("staticNodeCount",
                  fmt::format("is of A4X machines, so its static and dynamic nodes must add up to a multiple of {}",
                              kNodesOfRack));
    }
  }

  void check_same_storage() {
    for (int i = 1; i < slurm_.node_sets_size(); ++i) {
      if (storage_ids(slurm_.node_sets(i).storage_configs()) == storage_ids(slurm_.node_sets(i - 1).storage_configs()))
        continue;
      return part(element("nodeSets", i), "every node set").fault("storageConfigs", "must mount the same storage");
    }
  }

  void check_home(const GooglePart& nodes, const StorageConfigs& configs) {
    for (int i = 0; i < configs.size(); ++i) {
      const auto storage = spec_.storage_resources().find(configs[i].id());
      if (configs[i].local_mount() != kHomePath || storage == spec_.storage_resources().end()) continue;
      const model::StorageResourceConfig& config = storage->second.config();
      if ((!config.has_new_bucket() && !config.has_existing_bucket()) || !home_buckets_.insert(storage->first).second) {
        continue;
      }
      nodes.fault(element("storageConfigs", i),
                  fmt::format("cannot have the bucket {} at /home, which must be Filestore, Lustre or NFS. gcloud's "
                              "flags give /home to the storage whose id sorts first: add such storage, or give the "
                              "bucket a later id",
                              quote(storage->first)));
    }
  }

  const model::Cluster& spec_;
  const model::SlurmOrchestrator& slurm_;
  std::string_view location_;
  Faults& faults_;
  Ids home_buckets_;
};

}  // namespace

Faults google_faults(const model::Cluster& spec, std::string_view location) {
  Faults faults;
  const GooglePart cluster(faults, location, "", "a cluster");
  cluster.description(spec.description());
  cluster.labels(spec.labels());
  cluster.zone("zone", spec.zone());
  check_google_resources(spec, location, faults);
  SlurmRules(spec, location, faults).check();
  return faults;
}

}  // namespace hostler
