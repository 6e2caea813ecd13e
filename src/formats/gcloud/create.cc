#include <fmt/core.h>

#include "formats/gcloud/draft.h"
#include "formats/gcloud/flag_spec.h"
#include "formats/gcloud/shorthand.h"
#include "formats/gcloud/template_flags.h"
#include "spec/checker.h"
#include "spec/defaults.h"
#include "spec/google_rules.h"
#include "spec/names.h"
#include "spec/validate.h"

namespace hostler::gcloud {
namespace {

void add_existing_network(Draft& draft) {
  const GivenFlags& flags = draft.flags;
  if (flags.has("--create-network")) refuse("--create-network", "cannot be given together with --network or --subnet");
  if (!flags.has("--network") || !flags.has("--subnet")) {
    refuse(flags.has("--network") ? "--network" : "--subnet",
           "an existing network takes both --network=NAME and --subnet=regions/REGION/subnetworks/NAME");
  }
  const std::string project = flags.has("--network-project") ? flags.text("--network-project") : draft.project;
  const auto full_name = [&](const std::string& flag, std::string_view collection) {
    const std::string name(trim(flags.text(flag)));
    return name.starts_with("projects/") ? name : fmt::format("projects/{}/{}{}", project, collection, name);
  };
  const std::string network = full_name("--network", "global/networks/");
  const std::string id = fmt::format("net-{}", last_name(network));
  const std::string path = element("networkResources", id);
  auto& config = *(*draft.spec.mutable_network_resources())[id].mutable_config()->mutable_existing_network();
  config.set_network(network);
  config.set_subnetwork(full_name("--subnet", ""));
  draft.sources.record({path, "--network"});
  draft.sources.record({path + ".config.existingNetwork.network", "--network"});
  draft.sources.record({path + ".config.existingNetwork.subnetwork", "--subnet"});
}

void add_network(Draft& draft) {
  const GivenFlags& flags = draft.flags;
  if (flags.has("--network") || flags.has("--subnet")) return add_existing_network(draft);
  if (flags.has("--network-project")) refuse("--network-project", "goes with --network and --subnet");
  if (!flags.has("--create-network")) return;
  FlagItem item(text_node(flags.text("--create-network")), "--create-network");
  item.require({"name"});
  const std::string name = item.text("name");
  const std::string id = fmt::format("net-{}", last_name(name));
  const std::string path = element("networkResources", id);
  auto& config = *(*draft.spec.mutable_network_resources())[id].mutable_config()->mutable_new_network();
  const Target target = draft.target(config, path + ".config.newNetwork");
  draft.sources.record({path, item.label("name")});
  item.set("name", draft.in_project(name.starts_with("projects/") ? name : "global/networks/" + name));
  item.store("name", target, "network");
  item.store("description", target);
  item.finish();
}

// Returns the mounts of every machine. The first id gets /home, unless it is a bucket's and hostler chose it.
StorageConfigs add_all_storage(Draft& draft) {
  std::map<std::string, bool> id_was_given;
  for (const ResourceFlags& kind : kStorageFlags) {
    for (const AddedStorage& added : add_storage(draft, kind.create, kind.field_number))
      id_was_given[added.id] = added.id_was_given;
  }
  StorageConfigs mounts;
  Strings taken;
  bool has_home = false;
  for (const auto& [id, given] : id_was_given) {
    const model::StorageResourceConfig& config = draft.spec.storage_resources().at(id).config();
    const bool is_home = !has_home && (given || (!config.has_new_bucket() && !config.has_existing_bucket()));
    has_home |= is_home;
    taken.push_back(is_home ? kHomePath : next_mount_point(config, taken));
    model::StorageConfig& mount = *mounts.Add();
    mount.set_id(id);
    mount.set_local_mount(taken.back());
  }
  return mounts;
}

void add_login_nodes(Draft& draft, const StorageConfigs& mounts) {
  const std::string flag = "--slurm-login-node";
  if (!draft.flags.has(flag)) {
    throw Error(ErrorKind::kInvalid,
                "a cluster needs --slurm-login-node=machineType=TYPE,zone=ZONE, a template or --config",
                "Try --quickstart-cluster, or see `hostler templates` and `hostler create --help`.");
  }
  FlagItem item(text_node(draft.flags.text(flag)), flag);
  model::SlurmLoginNodes& login = *draft.slurm().mutable_login_nodes();
  // A template has given them already.
  if (login.zone().empty()) item.require({"machineType", "zone"});
  login.set_count(1);
  login.set_enable_os_login(true);
  login.set_enable_public_ips(true);
  *login.mutable_storage_configs() = mounts;
  edit_login_nodes(draft, std::move(item));
}

void add_slurm(Draft& draft, const StorageConfigs& mounts) {
  add_login_nodes(draft, mounts);
  for (FlagItem& item : draft.items("--slurm-node-sets")) add_node_set(draft, std::move(item), mounts);
  for (FlagItem& item : draft.items("--slurm-partitions")) add_partition(draft, std::move(item));
  set_default_partition(draft);
  for (const ScriptFlag& kind : kScriptFlags) add_scripts(draft, kind, "--" + kind.name);
  edit_slurm_config(draft, "--slurm-config");
  draft.slurm().set_disable_health_check_program(draft.flags.has("--slurm-disable-health-check-program"));
  draft.slurm().set_controller_version(std::string(trim(draft.flags.text("--controller-version"))));
  draft.sources.record({"orchestrator.slurm.controllerVersion", "--controller-version"});
}

// Returns notes.
Strings read_flags(GivenFlags& flags, const ClusterRef& scope, Draft& draft) {
  Strings notes;
  if (const Template* chosen = chosen_template(flags)) {
    notes = apply_template(*chosen, scope, flags, draft);
  } else {
    for (const ResourceFlags& kind : kComputeFlags) {
      for (FlagItem& item : draft.items(kind.create)) add_compute(draft, std::move(item), kind.field_number);
    }
  }
  draft.spec.set_description(flags.text("--description"));
  draft.sources.record({"description", "--description"});
  add_labels(draft, "--labels");
  add_network(draft);
  add_slurm(draft, add_all_storage(draft));
  Strings empty;
  for (const model::SlurmNodeSet& node_set : draft.slurm().node_sets()) {
    if (node_set.static_node_count() == 0 && node_set.max_dynamic_node_count() == 0) empty.push_back(node_set.id());
  }
  if (!empty.empty()) {
    notes.push_back("without staticNodeCount or maxDynamicNodeCount, these node sets have no nodes: " +
                    join(empty, ", "));
  }
  return notes;
}

// A template writes these into its flags, so they are checked first.
void check_scope(const ClusterRef& scope, Draft& draft) {
  require_sound_scope(scope);
  draft.sources.record({"name", "CLUSTER"});
  draft.spec.set_name(scope.name);
  draft.report(validate(draft.spec));
  draft.sources.throw_if_faulty();
}

}  // namespace

FlagSpec created(GivenFlags flags, const ClusterRef& scope, const std::string& provider) {
  Draft draft(flags, scope.project);
  check_scope(scope, draft);
  Strings notes;
  if (flags.has("--config")) {
    draft.refuse_flags_but({"--config"});
    draft.spec = draft.read_config();
    draft.spec.set_name(scope.name);
    recognise_template(draft.spec);
  } else {
    notes = read_flags(flags, scope, draft);
  }
  if (!provider.empty()) {
    draft.spec.set_provider(provider);
    draft.sources.record({"provider", "--provider"});
  }
  const std::string location = scope.location.empty() ? location_of(draft.spec) : scope.location;
  draft.report(validate(draft.spec));
  draft.report(google_faults(draft.spec, location));
  draft.sources.throw_if_faulty();
  return {std::move(draft.spec), location, notes};
}

}  // namespace hostler::gcloud
