#include <fmt/core.h>

#include "base/crypto.h"
#include "spec/cloud.h"
#include "spec/cloud_names.h"
#include "spec/cloud_networks.h"
#include "spec/machine_families.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/settings.h"

namespace hostler {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;
using TextMap = google::protobuf::Map<std::string, std::string>;

constexpr int kBootDiskGb = 100;
constexpr int kStateDiskGb = 100;
constexpr size_t kLongestAccountId = 30;
constexpr const char* kHelperType = "n2-standard-4";
constexpr const char* kScopePrefix = "https://www.googleapis.com/auth/";

std::string or_else(const std::string& given, const std::string& fallback) { return given.empty() ? fallback : given; }

std::string full_image(const std::string& given, const std::string& project) {
  const std::string name = without_api(given);
  return name.starts_with("projects/") ? name : global_path(project, "images", replace_all(name, "global/images/", ""));
}

void complete_disk(model::Disk& disk, const std::string& machine_type) {
  disk.set_type(or_else(lower(last_name(disk.type())), default_disk_type(machine_type)));
}

void complete_scopes(Texts& scopes) {
  if (scopes.empty()) scopes.Add("cloud-platform");
  for (std::string& scope : scopes) {
    if (!scope.starts_with("https://")) scope.insert(0, kScopePrefix);
  }
}

void add_once(Texts& texts, const std::string& text) {
  if (std::ranges::count(texts, text) == 0) texts.Add(std::string(text));
}

// What Google's form says of machines in their compute resource.
template <typename Config>
void add_purchase_settings(const Config& config, resolved::CloudInstance& cloud) {
  for (const std::string& tag : config.network_tags()) add_once(*cloud.mutable_network_tags(), tag);
  cloud.mutable_options()->mutable_resource_manager_tags()->insert(config.atm_tags().begin(), config.atm_tags().end());
  if (const auto type = config.confidential_instance_config().confidential_instance_type(); type != 0)
    cloud.mutable_options()->set_confidential_type(model::ConfidentialInstanceConfig::Type_Name(type));
}

// Of all that decides what is in the image.
std::string build_revision(const model::ImageBuild& image) {
  std::string text = image.source_image() + "\n" + image.startup_script() + image.software().SerializeAsString();
  for (const model::Runner& runner : image.runners()) text += runner.SerializeAsString();
  return fingerprint(text).substr(0, 8);
}

class CloudResolver {
 public:
  CloudResolver(const model::Cluster& spec, resolved::Cluster& cluster)
      : spec_(spec), slurm_(spec.orchestrator().slurm()), cluster_(cluster), cloud_(*cluster.mutable_cloud()) {}

  void resolve() {
    *cloud_.mutable_labels() = spec_.labels();
    *cloud_.mutable_service_accounts() = spec_.service_accounts();
    *cloud_.mutable_services() = spec_.services();
    const model::SlurmLoginNodes& login = slurm_.login_nodes();
    cloud_.set_os_login(login.has_enable_os_login() ? login.enable_os_login() : spec_.users().empty());
    for (const std::string& id : keys_of(spec_.images())) add_image(id);

    const model::Controller& controller = spec_.controller();
    add_group(*cluster_.mutable_controller(), controller, controller,
              controller.has_enable_public_ips() ? controller.enable_public_ips() : login.enable_public_ips());
    add_group(*cluster_.mutable_login(), login, login, login.enable_public_ips());
    for (int i = 0; i < slurm_.node_sets_size(); ++i) add_node_set(slurm_.node_sets(i), *cluster_.mutable_node_sets(i));

    *cloud_.mutable_state_disk() = controller.state_disk();
    complete_disk(*cloud_.mutable_state_disk(), cluster_.controller().machine_type());
    if (cloud_.state_disk().size_gb() == 0) cloud_.mutable_state_disk()->set_size_gb(kStateDiskGb);
    for (resolved::Storage& storage : *cluster_.mutable_storage()) add_storage(storage);
    networks_.add_firewall_rules();
    add_cloud_config();
  }

 private:
  // Made only if a machine needs it.
  std::string own_account(bool for_controller) {
    model::NewServiceAccount& account =
        (*cloud_.mutable_service_accounts())[for_controller ? kControllerAccount : kNodesAccount];
    if (account.account_id().empty()) {
      const char* who = for_controller ? "controller" : "nodes";
      account.set_account_id(cloud_name(cluster_.name(), who, kLongestAccountId));
      account.set_display_name(fmt::format("The {} of the cluster {}", who, cluster_.name()));
      if (for_controller) account.add_project_roles("roles/compute.instanceAdmin.v1");
      account.add_project_roles("roles/logging.logWriter");
      account.add_project_roles("roles/monitoring.metricWriter");
    }
    return service_account_email(cluster_.project(), account.account_id());
  }

  // The one asked for, or else that of the public images which the file names, so that the defaults match them.
  std::string slurm_release() const {
    if (!slurm_.controller_version().empty()) return slurm_.controller_version();
    Strings images{spec_.controller().boot_disk().image(), slurm_.login_nodes().boot_disk().image()};
    for (const model::SlurmNodeSet& set : slurm_.node_sets())
      images.push_back(set.compute_instance().boot_disk().image());
    for (const std::string& image : images) {
      if (std::string release = slurm_release_of(image); !release.empty()) return release;
    }
    return {};
  }

  // One that the cluster builds is named exactly, so that a new build renews the machines.
  std::string image_for(const std::string& given, const resolved::MachineGroup& group) const {
    if (given.empty()) return default_image(group, release_);
    std::string name = full_image(given, cluster_.project());
    for (const std::string& id : keys_of(cloud_.images())) {
      const model::ImageBuild& built = cloud_.images().at(id);
      if (name == global_path(cluster_.project(), "images", "family/" + built.family()))
        return global_path(cluster_.project(), "images", built.name());
    }
    return name;
  }

  void add_image(const std::string& id) {
    model::ImageBuild image = spec_.images().at(id);
    image.set_source_image(image_for(image.source_image(), {}));
    if (image.name().empty()) image.set_name(cloud_name(cluster_.name(), image.family() + "-" + build_revision(image)));
    image.mutable_labels()->insert(spec_.labels().begin(), spec_.labels().end());
    image.set_zone(or_else(image.zone(), spec_.zone()));
    image.set_machine_type(bare_machine_type(or_else(image.machine_type(), kHelperType)));
    complete_disk(*image.mutable_disk(), image.machine_type());
    if (image.service_account_email().empty()) image.set_service_account_email(own_account(false));
    complete_scopes(*image.mutable_service_account_scopes());
    networks_.connect(*image.mutable_instance_options(), image.machine_type(), image.zone());
    (*cloud_.mutable_images())[id] = std::move(image);
  }

  // A node set has its settings in two messages; the others have them in one.
  template <typename Given, typename Instance>
  void add_group(resolved::MachineGroup& group, const Given& given, const Instance& instance, bool is_public) {
    resolved::CloudInstance& cloud = *group.mutable_cloud();
    const std::string& type = group.machine_type();
    *cloud.mutable_software() = instance.software();
    *cloud.mutable_labels() = instance.labels();
    cloud.mutable_labels()->insert(spec_.labels().begin(), spec_.labels().end());

    model::BootDisk& disk = *cloud.mutable_boot_disk() = instance.boot_disk();
    disk.set_type(or_else(lower(last_name(disk.type())), default_disk_type(type)));
    if (disk.size_gb() == 0) disk.set_size_gb(kBootDiskGb);
    disk.set_image(image_for(disk.image(), group));

    model::InstanceOptions& options = *cloud.mutable_options() = instance.instance_options();
    for (model::Disk& more : *options.mutable_additional_disks()) complete_disk(more, type);
    options.mutable_metadata()->insert(
        {"enable-oslogin", cloud_.os_login() && !options.disable_os_login() ? "TRUE" : "FALSE"});
    networks_.connect(options, type, group.zone());
    if (is_public) options.mutable_network_interfaces(0)->set_public_ip(true);

    cloud.add_network_tags(cluster_tag(cluster_.name()));
    if constexpr (std::is_same_v<Given, Instance>) {
      if (options.network_interfaces(0).public_ip()) cloud.add_network_tags(public_tag(cluster_.name()));
      for (const std::string& tag : given.network_tags()) add_once(*cloud.mutable_network_tags(), tag);
    }
    model::ServiceAccount& account = *cloud.mutable_service_account() = given.service_account();
    if (account.email().empty()) account.set_email(own_account(&group == &cluster_.controller()));
    complete_scopes(*account.mutable_scopes());

    for (resolved::Mount& mount : *group.mutable_mounts()) {
      const auto config = std::ranges::find(given.storage_configs(), mount.path(), &model::StorageConfig::local_mount);
      if (config != given.storage_configs().end()) mount.set_options(config->mount_options());
    }
  }

  void add_node_set(const model::SlurmNodeSet& node_set, resolved::MachineGroup& group) {
    add_group(group, node_set, node_set.compute_instance(), node_set.enable_public_ips());
    resolved::CloudInstance& cloud = *group.mutable_cloud();
    const model::ComputeResourceConfig& config = spec_.compute_resources().at(node_set.compute_id()).config();
    add_purchase_settings(config.new_on_demand_instances(), cloud);
    add_purchase_settings(config.new_spot_instances(), cloud);
    add_purchase_settings(config.new_reserved_instances(), cloud);
    add_purchase_settings(config.new_flex_start_instances(), cloud);
    *cloud.mutable_placement() = node_set.placement();
    cloud.set_accelerator_topology(node_set.resource_policy_config().accelerator_topology());
    if (group.machine_type().starts_with("a4x-") && cloud.accelerator_topology().empty())
      cloud.set_accelerator_topology("1x72");
    // RDMA reaches only as far as the machines are close.
    const bool wants_closeness = !node_set.has_placement() && !family_of(group.machine_type()).rdma_profile.empty();
    if (wants_closeness || !cloud.accelerator_topology().empty()) cloud.mutable_placement()->set_compact(true);
    if (group.shape().gpu_count() > shape_of(group.machine_type()).gpu_count())
      cloud.set_attached_gpu_type(accelerator_type(group.shape().gpu_type()));
  }

  std::string full_instance(const std::string& given, bool regional) const {
    if (given.starts_with("projects/")) return given;
    return fmt::format("projects/{}/locations/{}/instances/{}", cluster_.project(),
                       regional ? cloud_.region() : spec_.zone(), given);
  }

  void complete_nfs_server(model::NewNfsServerConfig& server) {
    server.set_zone(or_else(server.zone(), spec_.zone()));
    server.set_machine_type(bare_machine_type(or_else(server.machine_type(), kHelperType)));
    resolved::MachineGroup group;
    *group.mutable_shape() = shape_of(server.machine_type());
    server.set_image(image_for(server.image(), group));
    server.set_disk_type(or_else(server.disk_type(), default_disk_type(server.machine_type())));
    server.set_boot_disk_type(or_else(server.boot_disk_type(), default_disk_type(server.machine_type())));
    if (server.disk_size_gb() == 0) server.set_disk_size_gb(kStateDiskGb);
    if (server.service_account_email().empty()) server.set_service_account_email(own_account(false));
    complete_scopes(*server.mutable_service_account_scopes());
  }

  void add_storage(resolved::Storage& storage) {
    const auto given = spec_.storage_resources().find(storage.id());
    if (given == spec_.storage_resources().end()) return;
    model::StorageResource& resource = (*cloud_.mutable_storage())[storage.id()] = given->second;
    resource.mutable_labels()->insert(spec_.labels().begin(), spec_.labels().end());
    model::StorageResourceConfig& config = *resource.mutable_config();
    if (storage.kind() == resolved::Storage::FILESTORE) {
      const bool regional = config.new_filestore().tier() == model::NewFilestoreConfig::REGIONAL ||
                            config.new_filestore().legacy_tier() == model::NewFilestoreConfig::ENTERPRISE;
      storage.set_resource(full_instance(storage.resource(), regional));
      storage.set_fs_type("nfs");
    } else if (storage.kind() == resolved::Storage::LUSTRE) {
      storage.set_resource(full_instance(storage.resource(), false));
      storage.set_fs_type("lustre");
    } else if (storage.kind() == resolved::Storage::BUCKET) {
      storage.set_resource(replace_all(storage.resource(), "gs://", ""));
      storage.set_fs_type("gcsfuse");
    } else if (config.has_new_nfs_server()) {
      complete_nfs_server(*config.mutable_new_nfs_server());
      storage.set_fs_type("nfs");
    } else if (config.has_existing_nfs()) {
      storage.set_fs_type(or_else(config.existing_nfs().fs_type(), "nfs"));
      storage.set_source(storage.resource());
      storage.set_mount_options(config.existing_nfs().mount_options());
    }
    networks_.connect(resource);
  }

  void add_cloud_config() {
    TextMap merged;
    Ids keys;
    for (const TextMap* settings : {&slurm_.cloud_config(), &slurm_.config()}) {
      for (const auto& [key, value] : *settings) {
        const bool waits = settings == &slurm_.cloud_config() && needs_other_topology(key, value);
        if (!waits && keys.insert(lower(key)).second) merged[key] = value;
      }
    }
    *cluster_.mutable_config() = resolve_settings(merged);
  }

  const model::Cluster& spec_;
  const model::SlurmOrchestrator& slurm_;
  resolved::Cluster& cluster_;
  resolved::Cloud& cloud_;
  const std::string release_ = slurm_release();
  NetworkPlanner networks_{spec_, cluster_};
};

}  // namespace

void resolve_cloud(const model::Cluster& spec, resolved::Cluster& cluster) {
  cluster.mutable_cloud()->set_region(std::string(region_of(spec.zone())));
  CloudResolver(spec, cluster).resolve();
}

}  // namespace hostler
