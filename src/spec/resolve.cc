#include "spec/resolve.h"

#include <map>

#include "spec/cloud.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/health.h"
#include "spec/hosts.h"
#include "spec/machine_types.h"
#include "spec/notes.h"
#include "spec/offers.h"
#include "spec/places.h"
#include "spec/resolve_accounting.h"
#include "spec/settings.h"
#include "spec/shaping.h"
#include "spec/windows.h"

namespace hostler {
namespace {

// Storage ids by mount point. In this order a folder comes before those inside it.
using Mounts = std::map<std::string, std::string>;

std::string or_else(const std::string& given, const std::string& fallback) { return given.empty() ? fallback : given; }

bool has_only_comments(std::string_view playbook) {
  return std::ranges::all_of(split(playbook, '\n'), [](const std::string& line) {
    const std::string_view text = trim(line);
    return text.empty() || text.starts_with('#') || text == "---";
  });
}

model::Runner runnable(model::Runner runner) {
  if (runner.type() == model::Runner::DATA || !runner.base64_content().empty()) return runner;
  if (runner.type() == model::Runner::SHELL)
    runner.set_content(or_else(runnable_script(runner.content()), "#!/bin/sh\n"));
  // Ansible refuses a playbook without plays, which leaves only its file to write.
  if (runner.type() == model::Runner::ANSIBLE_LOCAL && has_only_comments(runner.content())) {
    runner.set_type(model::Runner::DATA);
  }
  return runner;
}

// A mount point that is taken keeps its storage.
template <typename Group>
void add_mounts(const Group& group, Mounts& mounts) {
  for (const model::StorageConfig& config : group.storage_configs()) mounts.emplace(config.local_mount(), config.id());
}

resolved::Storage make_storage(resolved::Storage::Kind kind, const std::string& resource, bool existing) {
  resolved::Storage storage;
  storage.set_kind(kind);
  storage.set_resource(resource);
  storage.set_existing(existing);
  return storage;
}

// SERVER:/PATH, the same for every spelling of the path.
std::string nfs_export(const model::ExistingNfsConfig& config) {
  return config.server_ip_address() + ":/" + join(split_nonempty(config.remote_mount(), '/'), "/");
}

resolved::Storage resolve_storage(const model::StorageResource& resource) {
  resolved::Storage storage = storage_of(resource.config());
  storage.set_deletion_protection(resource.deletion_protection().enabled());
  storage.set_protection_reason(resource.deletion_protection().reason());
  storage.set_server_address(resource.config().existing_nfs().server_ip_address());
  storage.set_random_suffix(resource.config().new_bucket().options().random_suffix());
  return storage;
}

model::Cluster without_image_scripts(model::Cluster spec) {
  for (auto& [id, image] : *spec.mutable_images()) {
    image.clear_startup_script();
    image.clear_runners();
  }
  return spec;
}

class Resolver {
 public:
  Resolver(const model::Cluster& spec, const ResolveOptions& options)
      : spec_(spec), slurm_(spec.orchestrator().slurm()), options_(options) {}

  resolved::Cluster resolve() {
    cluster_.set_name(spec_.name());
    cluster_.set_provider(or_else(lower(spec_.provider()), kLocalProvider));
    cluster_.set_project(spec_.project());
    add_storage();
    add_controller();
    add_login_nodes();
    add_partitions();
    for (const auto& node_set : slurm_.node_sets()) add_node_set(node_set);
    *cluster_.mutable_config() = resolve_settings(slurm_.config());
    for (const auto& script : slurm_.prolog_bash_scripts()) cluster_.add_prolog_scripts(runnable_script(script));
    for (const auto& script : slurm_.epilog_bash_scripts()) cluster_.add_epilog_scripts(runnable_script(script));
    for (const auto& script : slurm_.task_prolog_bash_scripts())
      cluster_.add_task_prolog_scripts(runnable_script(script));
    for (const auto& script : slurm_.task_epilog_bash_scripts())
      cluster_.add_task_epilog_scripts(runnable_script(script));
    cluster_.set_external_prolog_epilog(slurm_.external_prolog_epilog());
    cluster_.set_prefer_slurm_auth(slurm_.auth() == model::SlurmOrchestrator::SLURM);
    add_local_settings();
    cluster_.mutable_owner()->set_login(options_.owner.login());
    cluster_.mutable_owner()->set_ssh_public_key(std::string(trim(options_.owner.ssh_public_key())));
    return std::move(cluster_);
  }

 private:
  void add_storage() {
    std::map<std::string, resolved::Storage> by_id;
    for (const auto& [id, resource] : spec_.storage_resources()) by_id[id] = resolve_storage(resource);

    Mounts everywhere;
    add_mounts(spec_.controller(), everywhere);
    add_mounts(slurm_.login_nodes(), everywhere);
    for (const auto& node_set : slurm_.node_sets()) add_mounts(node_set, everywhere);
    home_id_ = everywhere[kHomePath];
    if (home_id_.empty()) {
      home_id_ = "home";
      for (int n = 2; by_id.contains(home_id_); ++n) home_id_ = "home-" + std::to_string(n);
      by_id[home_id_] = make_storage(resolved::Storage::CONTROLLER_SHARE, spec_.name() + "-home", false);
    }
    for (auto& [id, storage] : by_id) {
      storage.set_id(id);
      *cluster_.add_storage() = std::move(storage);
    }
  }

  template <typename Startup>
  resolved::MachineGroup make_group(const std::string& id, const Compute& compute, const Startup& startup,
                                    Mounts mounts) const {
    resolved::MachineGroup group;
    group.set_id(id);
    group.set_provider(cluster_.provider());
    group.set_zone(or_else(compute.zone, or_else(spec_.zone(), kDefaultZone)));
    group.set_machine_type(bare_machine_type(compute.machine_type));
    *group.mutable_shape() = with_options(shape_of(compute.machine_type), startup.instance_options());
    group.set_provisioning_model(compute.provisioning_model);
    group.set_reservation(compute.reservation);
    if (!options_.skip_scripts) {
      group.set_startup_script(runnable_script(startup.startup_script()));
      for (const model::Runner& runner : startup.runners()) *group.add_runners() = runnable(runner);
    }
    if (startup.has_local_ssd()) {
      group.mutable_local_ssd()->set_local_mount(startup.local_ssd().local_mount());
      group.mutable_local_ssd()->set_permissions(or_else(startup.local_ssd().permissions(), "0755"));
      group.mutable_local_ssd()->set_fs_type(or_else(startup.local_ssd().fs_type(), "ext4"));
    }
    group.set_startup_timeout_seconds(startup.has_startup_script_timeout()
                                          ? static_cast<int>(startup.startup_script_timeout().seconds())
                                          : kDefaultScriptSeconds);
    mounts.emplace(kHomePath, home_id_);
    for (const auto& [path, storage_id] : mounts) {
      resolved::Mount* mount = group.add_mounts();
      mount->set_storage_id(storage_id);
      mount->set_path(path);
    }
    return group;
  }

  void add_controller() {
    const model::Controller& controller = spec_.controller();
    Mounts mounts;
    add_mounts(controller, mounts);
    const Compute compute{resolved::ON_DEMAND, controller.zone(),
                          or_else(controller.machine_type(), kDefaultControllerType)};
    *cluster_.mutable_controller() = make_group("controller", compute, controller, std::move(mounts));
    cluster_.mutable_controller()->set_static_count(1);
  }

  void add_login_nodes() {
    const model::SlurmLoginNodes& login = slurm_.login_nodes();
    Mounts mounts;
    add_mounts(login, mounts);
    if (mounts.empty()) {
      for (const auto& node_set : slurm_.node_sets()) add_mounts(node_set, mounts);
    }
    const Compute compute{resolved::ON_DEMAND, login.zone(), or_else(login.machine_type(), kDefaultLoginType)};
    *cluster_.mutable_login() = make_group("login", compute, login, std::move(mounts));
    cluster_.mutable_login()->set_static_count(login.has_count() ? static_cast<int>(login.count()) : 1);
  }

  void add_node_set(const model::SlurmNodeSet& node_set) {
    Mounts mounts;
    add_mounts(node_set, mounts);
    // resolve_hosts() takes the type away again.
    const Compute compute = is_for_hosts(spec_)
                                ? Compute{.machine_type = kDefaultLoginType}
                                : compute_of(spec_, spec_.compute_resources().at(node_set.compute_id()));
    resolved::MachineGroup& group = *cluster_.add_node_sets();
    group = make_group(node_set.id(), compute, node_set.compute_instance(), std::move(mounts));
    if (!node_set.gpus().empty()) *group.mutable_shape() = with_gpus(group.shape(), node_set.gpus());
    group.set_static_count(static_cast<int>(node_set.static_node_count()));
    *group.mutable_config() = resolve_settings(node_set.config());
    group.set_dynamic_count(static_cast<int>(node_set.max_dynamic_node_count()));
    *group.mutable_shape() = with_figures(group.shape(), node_set.shape());
    group.set_suspend_seconds(suspend_seconds(node_set));
    group.set_boot_timeout_seconds(static_cast<int>(node_set.boot_timeout().seconds()));
  }

  int suspend_seconds(const model::SlurmNodeSet& node_set) const {
    if (node_set.never_suspend()) return kNeverSuspendSeconds;
    if (node_set.has_suspend_time()) return static_cast<int>(node_set.suspend_time().seconds());
    return exclusive_sets_.contains(node_set.id()) ? 1 : kDefaultSuspendSeconds;
  }

  void add_partitions() {
    for (const model::SlurmPartition& given : slurm_.partitions()) {
      resolved::Partition* partition = cluster_.add_partitions();
      partition->set_id(given.id());
      *partition->mutable_node_set_ids() = given.node_set_ids();
      *partition->mutable_config() = resolve_settings(given.config());
      partition->set_exclusive(given.exclusive());
      if (given.exclusive()) exclusive_sets_.insert(given.node_set_ids().begin(), given.node_set_ids().end());
    }
    if (slurm_.partitions().empty() && !slurm_.node_sets().empty()) {
      resolved::Partition* partition = cluster_.add_partitions();
      partition->set_id(kDefaultPartition);
      for (const auto& node_set : slurm_.node_sets()) partition->add_node_set_ids(node_set.id());
    }
    if (!cluster_.partitions().empty()) {
      cluster_.set_default_partition(or_else(slurm_.default_partition(), cluster_.partitions(0).id()));
    }
  }

  void add_local_settings() {
    for (const model::LocalMount& given : spec_.local().mounts()) {
      resolved::HostMount* mount = cluster_.add_host_mounts();
      mount->set_host_path(given.host_path());
      mount->set_path(given.local_mount());
      mount->set_read_only(given.read_only());
    }
    cluster_.set_internet(spec_.local().internet());
    if (cluster_.provider() == kLocalProvider) cluster_.set_image(spec_.local().image());
  }

  const model::Cluster& spec_;
  const model::SlurmOrchestrator& slurm_;
  const ResolveOptions& options_;
  resolved::Cluster cluster_;
  std::string home_id_;
  Ids exclusive_sets_;
};

}  // namespace

resolved::Storage storage_of(const model::StorageResourceConfig& config) {
  using resolved::Storage;
  switch (config.config_case()) {
    case model::StorageResourceConfig::kNewFilestore:
      return make_storage(Storage::FILESTORE, config.new_filestore().filestore(), false);
    case model::StorageResourceConfig::kExistingFilestore:
      return make_storage(Storage::FILESTORE, config.existing_filestore().filestore(), true);
    case model::StorageResourceConfig::kNewBucket:
      return make_storage(Storage::BUCKET, config.new_bucket().bucket(), false);
    case model::StorageResourceConfig::kExistingBucket:
      return make_storage(Storage::BUCKET, config.existing_bucket().bucket(), true);
    case model::StorageResourceConfig::kNewLustre:
      return make_storage(Storage::LUSTRE, config.new_lustre().lustre(), false);
    case model::StorageResourceConfig::kExistingLustre:
      return make_storage(Storage::LUSTRE, config.existing_lustre().lustre(), true);
    case model::StorageResourceConfig::kExistingNfs:
      return make_storage(Storage::NFS, nfs_export(config.existing_nfs()), true);
    case model::StorageResourceConfig::kNewNfsServer:
      return make_storage(Storage::NFS_SERVER,
                          config.new_nfs_server().server() + ":" + config.new_nfs_server().remote_mount(), false);
    case model::StorageResourceConfig::kControllerShare:
      return make_storage(Storage::CONTROLLER_SHARE, config.controller_share().name(), false);
    case model::StorageResourceConfig::CONFIG_NOT_SET:
      break;
  }
  return {};
}

std::string runnable_script(std::string_view script) {
  const std::string_view content = trim(script);
  if (content.empty()) return {};
  // The kernel sees "#!" only at the very start.
  if (content.starts_with("#!")) return replace_all(script.substr(script.find('#')), "\r\n", "\n");
  return "#!/bin/bash\n" + replace_all(script, "\r\n", "\n");
}

Resolution resolve(const model::Cluster& given, const ResolveOptions& options) {
  const model::Cluster& spec = is_for_gce(given) ? with_cloud_defaults(given) : given;
  resolved::Cluster cluster = Resolver(spec, options).resolve();
  if (is_for_hosts(spec)) resolve_hosts(spec, cluster);
  // A node set's first offer gives it its zone, and the zone its subnetworks.
  Strings offer_notes = resolve_offers(spec, cluster);
  if (is_for_gce(spec)) resolve_cloud(options.skip_scripts ? without_image_scripts(spec) : spec, cluster);
  resolve_health(spec, cluster);
  Strings notes = notes_on(spec, cluster, options.skip_scripts);
  std::ranges::move(offer_notes, std::back_inserter(notes));
  if (given.has_local() && !spec.has_local()) notes.emplace_back("`local` has no effect on the gce provider");
  for (std::string& note : resolve_accounting(spec, cluster)) notes.push_back(std::move(note));
  std::ranges::move(resolve_places(spec, cluster), std::back_inserter(notes));
  resolve_windows(spec, cluster);
  return {std::move(cluster), std::move(notes)};
}

}  // namespace hostler
