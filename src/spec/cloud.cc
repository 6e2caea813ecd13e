#include "spec/cloud.h"

#include "spec/cloud_names.h"
#include "spec/cloud_networks.h"
#include "spec/compute.h"
#include "spec/machine_families.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/places.h"

namespace hostler {
namespace {

resolved::MachineGroup helper_group(const resolved::Cluster& cluster, const std::string& zone, const std::string& type,
                                    const std::string& account,
                                    const google::protobuf::RepeatedPtrField<std::string>& scopes) {
  resolved::MachineGroup group;
  group.set_zone(zone);
  group.set_machine_type(type);
  *group.mutable_shape() = shape_of(type);
  group.set_static_count(1);
  resolved::CloudInstance& cloud = *group.mutable_cloud();
  cloud.add_network_tags(cluster_tag(cluster.name()));
  cloud.mutable_service_account()->set_email(account);
  *cloud.mutable_service_account()->mutable_scopes() = scopes;
  return group;
}

}  // namespace

bool is_for_gce(const model::Cluster& spec) { return lower(spec.provider()) == kGceProvider; }

bool needs_other_topology(std::string_view key, std::string_view value) {
  return lower(key) == "topologyplugin" && trim(value) != kTreePlugin;
}

std::string project_of(const model::Cluster& spec) {
  if (!spec.project().empty() || !is_for_gce(spec)) return spec.project();
  Ids projects;
  for (const auto& [id, network] : spec.network_resources())
    projects.insert(path_part(network.config().new_network().network(), "projects"));
  for (const auto& [id, storage] : spec.storage_resources()) {
    projects.insert(path_part(storage.config().new_filestore().filestore(), "projects"));
    projects.insert(path_part(storage.config().new_lustre().lustre(), "projects"));
  }
  projects.erase("");
  return projects.size() == 1 ? *projects.begin() : "";
}

model::Cluster with_cloud_defaults(model::Cluster spec) {
  spec.clear_local();
  spec.set_project(project_of(spec));
  Strings zones{spec.zone(), spec.orchestrator().slurm().login_nodes().zone()};
  for (const model::SlurmNodeSet& set : spec.orchestrator().slurm().node_sets()) {
    if (spec.compute_resources().contains(set.compute_id()))
      zones.push_back(compute_of(spec, spec.compute_resources().at(set.compute_id())).zone);
  }
  zones.push_back(spec.controller().zone());
  std::erase(zones, "");
  if (!zones.empty()) spec.set_zone(zones.front());
  return spec;
}

std::vector<const resolved::MachineGroup*> machine_groups(const resolved::Cluster& cluster) {
  std::vector groups{&cluster.controller(), &cluster.login()};
  for (const resolved::MachineGroup& set : cluster.node_sets()) groups.push_back(&set);
  return groups;
}

resolved::MachineGroup builder_group(const resolved::Cluster& cluster, const model::ImageBuild& image) {
  resolved::MachineGroup group = helper_group(cluster, image.zone(), image.machine_type(),
                                              image.service_account_email(), image.service_account_scopes());
  group.set_id("the builder of " + image.name());
  resolved::CloudInstance& cloud = *group.mutable_cloud();
  if (!image.gpus().empty() && group.shape().gpu_count() == 0) {
    *group.mutable_shape() = with_gpus(group.shape(), image.gpus());
    cloud.set_attached_gpu_type(accelerator_type(group.shape().gpu_type()));
  }
  *cloud.mutable_options() = image.instance_options();
  *cloud.mutable_options()->mutable_boot_disk_options() = image.disk();
  *cloud.mutable_labels() = image.labels();
  cloud.mutable_network_tags()->MergeFrom(image.network_tags());
  cloud.mutable_boot_disk()->set_image(image.source_image());
  cloud.mutable_boot_disk()->set_type(image.disk().type());
  cloud.mutable_boot_disk()->set_size_gb(image.disk().size_gb());
  return group;
}

resolved::MachineGroup nfs_server_group(const resolved::Cluster& cluster, const model::StorageResource& storage) {
  const model::NewNfsServerConfig& server = storage.config().new_nfs_server();
  resolved::MachineGroup group = helper_group(cluster, server.zone(), server.machine_type(),
                                              server.service_account_email(), server.service_account_scopes());
  group.set_id(server.server());
  resolved::CloudInstance& cloud = *group.mutable_cloud();
  *cloud.mutable_labels() = storage.labels();
  *cloud.mutable_options()->mutable_metadata() = server.metadata();
  model::NetworkInterface& interface = *cloud.mutable_options()->add_network_interfaces();
  interface.set_network_id(storage.network_id());
  interface.set_subnetwork(
      subnetwork_in(cluster.cloud().networks().at(storage.network_id()), region_of(server.zone())));
  cloud.mutable_boot_disk()->set_image(server.image());
  cloud.mutable_boot_disk()->set_type(server.boot_disk_type());
  cloud.mutable_boot_disk()->set_size_gb(server.boot_disk_size_gb());
  return group;
}

}  // namespace hostler
