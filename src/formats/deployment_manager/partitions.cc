#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/deployment_manager/conversion.h"
#include "spec/names.h"

namespace hostler::deployment_manager {
namespace {

// A partition's settings, by the keys that an entry of `partitions` has.
struct Partition {
  std::function<Setting(const std::string& key)> setting;
  std::string usual_name;
  // Empty for one that is made of the partition's name.
  std::string node_set_id;
  std::optional<int64_t> usual_node_count;
  bool usually_hyperthreaded = true;
};

const Strings kKeys{"name",
                    "machine_type",
                    "static_node_count",
                    "max_node_count",
                    "compute_disk_type",
                    "compute_disk_size_gb",
                    "compute_labels",
                    "gpu_type",
                    "gpu_count",
                    "preemptible_bursting",
                    "image",
                    "image_hyperthreads"};

Partition flat_partition(const Conversion& file) {
  const auto setting = [&file](const std::string& key) {
    if (key == "machine_type") return file["compute_machine_type"];
    const bool is_own = key == "cpu_platform" || std::ranges::count(kKeys, key) > 0;
    return is_own && key != "name" && !key.starts_with("image") ? file[key] : file.account.open({});
  };
  return {setting, "debug", "compute"};
}

// Its keys start with "compute_", or with "compute1_" to "compute3_".
Partition marketplace_partition(const Conversion& file, const std::string& number) {
  constexpr int kUsualNodeCount = 10;
  const auto setting = [&file, prefix = "compute" + number + "_"](const std::string& key) {
    if (key == "name") return file[prefix + "partition_name"];
    if (key == "preemptible_bursting") return file[prefix + "preemptible"];
    return std::ranges::count(kKeys, key) > 0 ? file[prefix + replace_all(key, "compute_", "")] : file.account.open({});
  };
  return {setting, "p" + (number.empty() ? "1" : number), "", kUsualNodeCount};
}

std::vector<Partition> find_partitions(const Conversion& file) {
  std::vector<Partition> partitions;
  for (const Setting& entry : file["partitions"].items()) {
    // Those that name an image are of the generation that switched the second thread of each core off.
    partitions.push_back(
        {[entry](const std::string& key) { return entry[key]; }, "", "", std::nullopt, !entry["image"]});
  }
  if (file["partitions"]) return partitions;
  if (file["compute_partition_name"] || file["compute_max_node_count"]) return {marketplace_partition(file, "")};
  const Strings keys = file.properties.keys();
  const bool numbered = std::ranges::any_of(keys, [](const std::string& key) {
    return key.starts_with("compute1_") || key.starts_with("compute2_") || key.starts_with("compute3_");
  });
  const bool flat = file["compute_machine_type"] || file["max_node_count"] || file["static_node_count"];
  if (flat && !numbered) return {flat_partition(file)};
  partitions.push_back(marketplace_partition(file, "1"));
  for (const std::string number : {"2", "3"}) {
    const Partition partition = marketplace_partition(file, number);
    const std::string key = "compute" + number + "_enabled";
    if (file[key].flag()) {
      partitions.push_back(partition);
    } else {
      for (const std::string& own : kKeys) partition.setting(own).without_effect(key + " is not set");
    }
  }
  return partitions;
}

class PartitionReader {
 public:
  PartitionReader(Conversion& file, const Partition& partition)
      : file_(file),
        partition_(partition),
        slurm_(*file.cluster.mutable_orchestrator()->mutable_slurm()),
        index_(slurm_.node_sets_size()),
        path_(fmt::format("orchestrator.slurm.nodeSets[{}]", index_)),
        nodes_(*slurm_.add_node_sets()) {}

  void read(const Mounts& everywhere) {
    read_names();
    read_counts();
    read_compute();
    read_machine();
    read_placement();
    *nodes_.mutable_storage_configs() = everywhere;
    read_mounts(file_, at("network_storage"), path_, *nodes_.mutable_storage_configs());
    at("instance_template").unsupported("hostler describes each machine itself");
  }

 private:
  Setting at(const std::string& key) const { return partition_.setting(key); }
  Setting cloud(const std::string& key, const std::string& why) const { return file_.in_cloud(at(key), why); }

  void read_names() {
    const std::string name = at("name")
                                 .fills(fmt::format("orchestrator.slurm.partitions[{}].id", index_))
                                 .fills(path_ + ".id")
                                 .text(partition_.usual_name);
    if (name.empty()) at("name").refuse("is required");
    std::string id = partition_.node_set_id.empty() ? as_id(name, "nodes") : partition_.node_set_id;
    if (id == "login" || id == "controller" || file_.cluster.compute_resources().contains(id))
      id += fmt::format("-p{}", index_);
    nodes_.set_id(id);
    nodes_.set_compute_id(id);
    model::SlurmPartition& partition = *slurm_.add_partitions();
    partition.set_id(name);
    partition.add_node_set_ids(id);
    partition.set_exclusive(
        at("exclusive").fills(fmt::format("orchestrator.slurm.partitions[{}].exclusive", index_)).flag());
    if (index_ == 0) slurm_.set_default_partition(name);
  }

  void read_counts() {
    const Setting most = at("max_node_count").fills(path_ + ".maxDynamicNodeCount");
    const int64_t fixed = at("static_node_count").fills(path_ + ".staticNodeCount").integer();
    if (!most && !partition_.usual_node_count) most.refuse("is required");
    const int64_t total = most.integer(std::max(fixed, partition_.usual_node_count.value_or(0)));
    if (total < fixed) most.refuse(fmt::format("counts the static nodes too, so it must be at least {}", fixed));
    nodes_.set_static_node_count(fixed);
    nodes_.set_max_dynamic_node_count(total - fixed);
    if (const Setting idle = file_["suspend_time"]; idle && idle.integer() == -1) {
      nodes_.set_never_suspend(true);
    } else if (idle) {
      const int64_t seconds = idle.fills(path_ + ".suspendTime").integer();
      nodes_.mutable_suspend_time()->set_seconds(seconds == 0 ? 1 : seconds);
    }
  }

  void read_compute() {
    model::ComputeResourceConfig& config = *(*file_.cluster.mutable_compute_resources())[nodes_.id()].mutable_config();
    const auto fill = [&](auto& instances, const std::string& field) {
      const std::string path = fmt::format("computeResources[{}].config.{}", nodes_.id(), field);
      instances.set_machine_type(at("machine_type").fills(path + ".machineType").text(kDefaultMachineType));
      instances.set_zone(cloud("zone", "local machines are in no zone").fills(path + ".zone").text());
    };
    const Setting preemptible = cloud("preemptible_bursting", "local machines are never preempted");
    const bool named = preemptible.peek().is(blueprint::Value::Type::kString);
    const bool spot = named && lower(preemptible.text()) == "spot";
    if (spot || (named && lower(preemptible.text()) == "preemptible") || preemptible.flag()) {
      fill(*config.mutable_new_spot_instances(), "newSpotInstances");
    } else {
      fill(*config.mutable_new_on_demand_instances(), "newOnDemandInstances");
    }
    if (const int64_t count = at("gpu_count").fills(path_ + ".gpus").integer(); count == 0) {
      at("gpu_type").without_effect("gpu_count is 0");
    } else if (at("gpu_type").text().empty()) {
      at("gpu_count").refuse("needs a gpu_type, such as nvidia-tesla-v100");
    } else {
      nodes_.set_gpus(fmt::format("{}:{}", at("gpu_type").text(), count));
    }
  }

  void read_machine() {
    const std::string path = path_ + ".computeInstance";
    const auto machine = [&] { return nodes_.mutable_compute_instance(); };
    read_boot_disk(file_, at("compute_disk_type"), at("compute_disk_size_gb"), at("image"), path + ".bootDisk",
                   [&] { return machine()->mutable_boot_disk(); });
    if (at("compute_labels"))
      read_labels(file_, at("compute_labels").fills(path + ".labels"), *machine()->mutable_labels());
    read_identity(file_, "compute", [&] { return nodes_.mutable_service_account(); });
    if (const auto is_public = read_public_ips(file_, "external_compute_ips", "compute_external_ip"))
      nodes_.set_enable_public_ips(*is_public);
    if (!at("image_hyperthreads").flag(partition_.usually_hyperthreaded))
      machine()->mutable_instance_options()->set_threads_per_core(1);
    if (const Setting platform = cloud("cpu_platform", "local machines have this machine's processor")) {
      machine()->mutable_instance_options()->set_min_cpu_platform(
          platform.fills(path + ".instanceOptions.minCpuPlatform").text());
    }
    if (const Setting subnetwork = cloud("vpc_subnet", "a local cluster has one private network of its own")) {
      machine()->mutable_instance_options()->add_network_interfaces()->set_subnetwork(
          subnetwork.fills(path + ".instanceOptions.networkInterfaces").text());
    }
    const std::string why = "local machines run this machine's programs";
    if (const Setting family = cloud("compute_image_family", why)) {
      const std::string project = cloud("compute_image_family_project", why).text();
      machine()->mutable_boot_disk()->set_image(fmt::format("{}global/images/family/{}",
                                                            project.empty() ? "" : "projects/" + project + "/",
                                                            family.fills(path + ".bootDisk.image").text()));
    } else {
      at("compute_image_family_project").without_effect("it needs compute_image_family");
    }
  }

  void read_placement() {
    const std::string why = "local machines are all in one place";
    if (cloud("enable_placement", why).flag()) nodes_.mutable_placement()->set_compact(true);
    if (!cloud("regional_capacity", why).flag()) {
      at("regional_policy").without_effect("regional_capacity is not set");
      return;
    }
    nodes_.mutable_placement()->set_zone_target_shape("ANY_SINGLE_ZONE");
    const Setting locations = cloud("regional_policy", why).fills(path_ + ".placement")["locations"];
    for (const std::string& zone : locations.keys()) {
      if (lower(locations[zone]["preference"].text()) != "deny")
        nodes_.mutable_placement()->add_zones(std::string(last_name(zone)));
    }
  }

  Conversion& file_;
  const Partition& partition_;
  model::SlurmOrchestrator& slurm_;
  int index_;
  std::string path_;
  model::SlurmNodeSet& nodes_;
};

}  // namespace

void read_partitions(Conversion& file, const Mounts& everywhere) {
  constexpr size_t kMostPartitions = 1000;
  const std::vector<Partition> partitions = find_partitions(file);
  if (partitions.empty() || partitions.size() > kMostPartitions)
    return file["partitions"].refuse("must have 1 to 1000 entries");
  for (const Partition& partition : partitions) PartitionReader(file, partition).read(everywhere);
}

}  // namespace hostler::deployment_manager
