#include <fmt/core.h>

#include <algorithm>

#include "formats/gcloud/draft.h"
#include "formats/gcloud/shorthand.h"
#include "formats/gcloud/slurm_config.h"
#include "spec/checker.h"
#include "spec/compute.h"
#include "spec/machine_types.h"

namespace hostler::gcloud {
namespace {

using Slurm = model::SlurmOrchestrator;

constexpr int kDefaultDiskGb = 100;

std::string slurm_path(std::string_view field) { return fmt::format("{}.{}", kSlurmPath, field); }

// One word that ends like a script's name is a file's.
void read_startup_script(FlagItem& item) {
  const std::string given = item.text("startupScript");
  if ((!given.ends_with(".sh") && !given.ends_with(".bash")) || given.find_first_of(" \t\n") != std::string::npos)
    return;
  item.set("startupScript", labelled(item.label("startupScript"), [&] { return read_named_file(given); }));
}

// A disk that is there keeps what the flag leaves out.
template <typename Group>
void edit_machine(Draft& draft, FlagItem& item, Group& group, const std::string& path) {
  read_startup_script(item);
  for (const char* key : {"startupScript", "startupScriptTimeout", "labels"})
    item.store(key, draft.target(group, path));
  std::optional<FlagItem> disk = item.take_item("bootDisk");
  if (!disk) return;
  if (!group.has_boot_disk()) disk->set_default("sizeGb", std::to_string(kDefaultDiskGb));
  disk->store_rest(draft.target(*group.mutable_boot_disk(), path + ".bootDisk"));
  for (std::string& pool : *group.mutable_boot_disk()->mutable_storage_pools()) pool = draft.in_project(pool);
}

void refuse_containers(FlagItem& item) {
  const std::string reason = "hostler runs Slurm on machines, and has no node sets on GKE";
  for (const char* key : {"containerNodePool", "container-resource-labels", "container-startup-script"})
    item.forbid(key, reason);
  const std::string type = lower(item.take_text("type"));
  if (!type.empty() && type != "gce") refuse(item.label("type"), "must be gce: " + reason);
}

bool gets_default_disk(const model::Cluster& spec, const std::string& compute_id) {
  const auto resource = spec.compute_resources().find(compute_id);
  if (resource == spec.compute_resources().end() || resource->second.config().has_new_reserved_instances())
    return false;
  return !bare_machine_type(compute_of(spec, resource->second).machine_type).starts_with("n2-");
}

// Google has these in a partition's config, and the model has fields for them.
void edit_partition_config(Draft& draft, const NodePtr& given, const Place& place, model::SlurmPartition& partition) {
  model::Cluster alone;
  model::SlurmPartition& copy = *alone.mutable_orchestrator()->mutable_slurm()->add_partitions();
  copy = partition;
  move_partition_rules_to_config(alone);
  merge_config(given, ConfigLevel::kPartition, place, draft.sources, *copy.mutable_config());
  move_partition_rules_to_fields(alone);
  partition = copy;
}

}  // namespace

const std::array<ScriptFlag, 4> kScriptFlags{{
    {"slurm-prolog-scripts", "prologBashScripts", &Slurm::mutable_prolog_bash_scripts},
    {"slurm-epilog-scripts", "epilogBashScripts", &Slurm::mutable_epilog_bash_scripts},
    {"slurm-task-prolog-scripts", "taskPrologBashScripts", &Slurm::mutable_task_prolog_bash_scripts},
    {"slurm-task-epilog-scripts", "taskEpilogBashScripts", &Slurm::mutable_task_epilog_bash_scripts},
}};

void add_labels(Draft& draft, const std::string& flag) {
  for (const std::string& value : draft.flags.all(flag)) {
    const NodePtr labels = labelled(flag, [&] { return as_mapping(text_node(value)); });
    for (const Entry& entry : labels->entries) {
      if (entry.value->kind == Node::Kind::kList || entry.value->kind == Node::Kind::kMapping) {
        refuse(flag, fmt::format("the label {} must have a single value", quote(entry.key)));
      }
      (*draft.spec.mutable_labels())[entry.key] = entry.value->text;
    }
  }
}

void edit_login_nodes(Draft& draft, FlagItem item) {
  model::SlurmLoginNodes& login = *draft.slurm().mutable_login_nodes();
  item.forbid("instances", "is output only");
  edit_machine(draft, item, login, slurm_path("loginNodes"));
  item.store_rest(draft.target(login, slurm_path("loginNodes")));
}

void edit_node_set(Draft& draft, FlagItem item, int index) {
  model::SlurmNodeSet& node_set = *draft.slurm().mutable_node_sets(index);
  const std::string path = element(slurm_path("nodeSets"), index);
  refuse_containers(item);
  model::ComputeInstanceSlurmNodeSet instance = node_set.compute_instance();
  if (std::optional<FlagItem> inner = item.take_item("computeInstance")) {
    edit_machine(draft, *inner, instance, path + ".computeInstance");
    inner->store_rest(draft.target(instance, path + ".computeInstance"));
  }
  edit_machine(draft, item, instance, path + ".computeInstance");
  if (node_set.has_compute_instance() || instance.ByteSizeLong() > 0) *node_set.mutable_compute_instance() = instance;
  if (const NodePtr config = item.take("config")) {
    merge_config(config, ConfigLevel::kNodeSet, {path + ".config", item.label("config")}, draft.sources,
                 *node_set.mutable_config());
  }
  item.store_rest(draft.target(node_set, path));
}

void add_node_set(Draft& draft, FlagItem item, const StorageConfigs& mounts) {
  refuse_containers(item);
  item.require({"id", "computeId"});
  model::SlurmNodeSet& node_set = *draft.slurm().add_node_sets();
  *node_set.mutable_storage_configs() = mounts;
  node_set.mutable_compute_instance();
  edit_node_set(draft, std::move(item), draft.slurm().node_sets_size() - 1);
  if (node_set.compute_instance().has_boot_disk() || !gets_default_disk(draft.spec, node_set.compute_id())) return;
  model::BootDisk& disk = *node_set.mutable_compute_instance()->mutable_boot_disk();
  disk.set_type("hyperdisk-balanced");
  disk.set_size_gb(kDefaultDiskGb);
}

void edit_partition(Draft& draft, FlagItem item, int index) {
  model::SlurmPartition& partition = *draft.slurm().mutable_partitions(index);
  const std::string path = element(slurm_path("partitions"), index);
  if (const NodePtr config = item.take("config")) {
    edit_partition_config(draft, config, {path + ".config", item.label("config")}, partition);
  }
  item.store_rest(draft.target(partition, path));
}

void add_partition(Draft& draft, FlagItem item) {
  item.require({"id", "nodeSetIds"});
  draft.slurm().add_partitions();
  edit_partition(draft, std::move(item), draft.slurm().partitions_size() - 1);
}

void set_default_partition(Draft& draft) {
  const std::string flag = "--slurm-default-partition";
  draft.sources.record({slurm_path("defaultPartition"), flag});
  if (draft.flags.has(flag)) draft.slurm().set_default_partition(std::string(trim(draft.flags.text(flag))));
}

void add_scripts(Draft& draft, const ScriptFlag& kind, const std::string& flag) {
  if (draft.flags.has(flag)) draft.sources.record({slurm_path(kind.field), flag});
  for (std::string& script : draft.list(flag)) (draft.slurm().*kind.scripts)()->Add(std::move(script));
}

void edit_slurm_config(Draft& draft, const std::string& flag) {
  const std::string file_flag = "--slurm-conf-file";
  if (draft.flags.has(flag) && draft.flags.has(file_flag)) refuse(flag, "cannot be given together with " + file_flag);
  if (draft.flags.has(file_flag)) replace_config_from_file(draft.flags.text(file_flag), draft.spec, draft.sources);
  for (const std::string& value : draft.flags.all(flag)) {
    merge_config(text_node(value), ConfigLevel::kCluster, {slurm_path("config"), flag}, draft.sources,
                 *draft.slurm().mutable_config());
  }
}

}  // namespace hostler::gcloud
