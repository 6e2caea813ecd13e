#include <fmt/core.h>

#include <algorithm>

#include "formats/gcloud/draft.h"
#include "formats/gcloud/flag_spec.h"
#include "formats/gcloud/shorthand.h"
#include "formats/google/patch.h"
#include "spec/checker.h"
#include "spec/defaults.h"
#include "spec/google_rules.h"
#include "spec/validate.h"

namespace hostler::gcloud {
namespace {

void require_among(const std::string& label, const std::string& id, const Ids& ids, std::string_view noun) {
  Checker check;
  if (!check.reference(label, id, ids, noun)) refuse(label, check.take_faults().front().message);
}

template <typename Item>
int index_of(const google::protobuf::RepeatedPtrField<Item>& items, const std::string& id, const std::string& label,
             std::string_view noun) {
  const auto found = std::ranges::find(items, id, &Item::id);
  if (found == items.end()) {
    Ids ids;
    for (const Item& item : items) ids.insert(item.id());
    require_among(label, id, ids, noun);
  }
  return static_cast<int>(found - items.begin());
}

// A fault in a part that no flag touches is named by the part's id.
template <typename Item>
void remove_by_id(Draft& draft, google::protobuf::RepeatedPtrField<Item>& items, const std::string& flag,
                  const std::string& field, std::string_view noun) {
  for (const std::string& id : draft.list(flag)) items.DeleteSubrange(index_of(items, id, flag, noun), 1);
  for (int i = 0; i < items.size(); ++i) {
    draft.sources.record({element(fmt::format("{}.{}", kSlurmPath, field), i), element(field, items[i].id())});
  }
}

void update_labels(Draft& draft) {
  const std::string flag = "--remove-labels";
  for (const std::string& key : draft.list(flag)) {
    if (draft.spec.mutable_labels()->erase(key) == 0) require_among(flag, key, keys_of(draft.spec.labels()), "label");
  }
  add_labels(draft, "--add-labels");
}

// The mounts of each group that lists its own. Login nodes that list none follow the node sets.
std::vector<StorageConfigs*> mount_lists(Draft& draft) {
  std::vector<StorageConfigs*> lists;
  model::SlurmOrchestrator& slurm = draft.slurm();
  for (model::SlurmNodeSet& node_set : *slurm.mutable_node_sets()) lists.push_back(node_set.mutable_storage_configs());
  if (lists.empty() || !slurm.login_nodes().storage_configs().empty()) {
    lists.push_back(slurm.mutable_login_nodes()->mutable_storage_configs());
  }
  return lists;
}

void unmount(Draft& draft, const std::string& id) {
  for (StorageConfigs* mounts : mount_lists(draft)) {
    const auto gone = std::ranges::remove(*mounts, id, &model::StorageConfig::id);
    mounts->erase(gone.begin(), gone.end());
  }
}

// Never at /home, which cannot move. Where a flag has mounted it, that place is everyone's.
void mount_everywhere(Draft& draft, const std::string& id) {
  const std::vector<StorageConfigs*> lists = mount_lists(draft);
  std::string point;
  Strings taken;
  for (const model::LocalMount& mount : draft.spec.local().mounts()) taken.push_back(mount.local_mount());
  for (const StorageConfigs* mounts : lists) {
    for (const model::StorageConfig& mount : *mounts) {
      taken.push_back(mount.local_mount());
      if (mount.id() == id) point = mount.local_mount();
    }
  }
  if (point.empty()) point = next_mount_point(draft.spec.storage_resources().at(id).config(), taken);
  for (StorageConfigs* mounts : lists) {
    if (std::ranges::find(*mounts, id, &model::StorageConfig::id) != mounts->end()) continue;
    model::StorageConfig& mount = *mounts->Add();
    mount.set_id(id);
    mount.set_local_mount(point);
  }
}

// Returns the ids of the storage that is added.
Ids update_resources(Draft& draft) {
  for (const ResourceFlags& kind : kStorageFlags) {
    for (const std::string& id : remove_storage(draft, kind.remove)) unmount(draft, id);
  }
  for (const ResourceFlags& kind : kComputeFlags) remove_compute(draft, kind);
  for (const ResourceFlags& kind : kComputeFlags) {
    for (FlagItem& item : draft.items(kind.add)) add_compute(draft, std::move(item), kind.field_number);
  }
  Ids added;
  for (const ResourceFlags& kind : kStorageFlags) {
    for (const AddedStorage& storage : add_storage(draft, kind.add, kind.field_number)) added.insert(storage.id);
  }
  return added;
}

// A spec without partitions has one of all node sets, and a lone partition is the default. Both must be said before
// a flag can change the one or add another.
void state_partitions(Draft& draft) {
  model::SlurmOrchestrator& slurm = draft.slurm();
  const GivenFlags& flags = draft.flags;
  const bool touched = flags.has("--add-slurm-partitions") || flags.has("--update-slurm-partitions") ||
                       flags.has("--remove-slurm-partitions");
  if (touched && slurm.partitions().empty() && !slurm.node_sets().empty()) {
    model::SlurmPartition& partition = *slurm.add_partitions();
    partition.set_id(kDefaultPartition);
    for (const model::SlurmNodeSet& node_set : slurm.node_sets()) partition.add_node_set_ids(node_set.id());
  }
  remove_by_id(draft, *slurm.mutable_partitions(), "--remove-slurm-partitions", "partitions", "partition");
  if (flags.has("--add-slurm-partitions") && slurm.partitions_size() == 1 && slurm.default_partition().empty()) {
    slurm.set_default_partition(slurm.partitions(0).id());
  }
}

void update_node_sets_and_partitions(Draft& draft) {
  model::SlurmOrchestrator& slurm = draft.slurm();
  StorageConfigs mounts =
      slurm.node_sets().empty() ? slurm.login_nodes().storage_configs() : slurm.node_sets(0).storage_configs();
  remove_by_id(draft, *slurm.mutable_node_sets(), "--remove-slurm-node-sets", "nodeSets", "node set");
  state_partitions(draft);
  for (FlagItem& item : draft.items("--update-slurm-node-sets")) {
    item.require({"id"});
    const int index = index_of(slurm.node_sets(), item.text("id"), item.label(), "node set");
    const bool remounts = item.has("storageConfigs");
    edit_node_set(draft, std::move(item), index);
    if (!remounts) continue;
    // All machines mount the same.
    mounts = slurm.node_sets(index).storage_configs();
    for (StorageConfigs* list : mount_lists(draft)) *list = mounts;
  }
  for (FlagItem& item : draft.items("--add-slurm-node-sets")) add_node_set(draft, std::move(item), mounts);
  for (FlagItem& item : draft.items("--update-slurm-partitions")) {
    item.require({"id"});
    const int index = index_of(slurm.partitions(), item.text("id"), item.label(), "partition");
    edit_partition(draft, std::move(item), index);
  }
  for (FlagItem& item : draft.items("--add-slurm-partitions")) add_partition(draft, std::move(item));
  if (draft.flags.has("--remove-slurm-partitions") && slurm.partitions().empty() && !slurm.node_sets().empty()) {
    refuse("--remove-slurm-partitions", "a cluster with node sets keeps at least one partition");
  }
  set_default_partition(draft);
}

void update_scripts(Draft& draft, const ScriptFlag& kind) {
  const std::string flag = "--remove-" + kind.name;
  auto& scripts = *(draft.slurm().*kind.scripts)();
  for (const std::string& script : draft.list(flag)) {
    const auto gone = std::ranges::remove(scripts, std::string_view(script), trim);
    if (gone.empty()) {
      refuse(flag, fmt::format("the cluster has no script {}; give its whole text, after ^;;^ if that has a comma",
                               quote(script)));
    }
    scripts.erase(gone.begin(), gone.end());
  }
  add_scripts(draft, kind, "--add-" + kind.name);
}

void read_flags(Draft& draft) {
  const GivenFlags& flags = draft.flags;
  if (flags.has("--description")) draft.spec.set_description(flags.text("--description"));
  draft.sources.record({"description", "--description"});
  update_labels(draft);
  const Ids added_storage = update_resources(draft);
  update_node_sets_and_partitions(draft);
  for (FlagItem& item : draft.items("--update-slurm-login-node")) edit_login_nodes(draft, std::move(item));
  for (const std::string& id : added_storage) mount_everywhere(draft, id);
  for (const ScriptFlag& kind : kScriptFlags) update_scripts(draft, kind);
  edit_slurm_config(draft, "--update-slurm-config");
  if (flags.has("--update-slurm-disable-health-check-program")) draft.slurm().set_disable_health_check_program(true);
  if (flags.has("--no-update-slurm-disable-health-check-program"))
    draft.slurm().set_disable_health_check_program(false);
}

// Paths with commas, or a file that holds them as a text or a list.
std::string read_mask(const std::string& given) {
  return join(as_texts(names_document(given) ? parse_document(read_named_file(given), given) : text_node(given)), ",");
}

void read_patch(Draft& draft) {
  if (!draft.flags.has("--config")) refuse("--update-mask", "goes with --config");
  if (!draft.flags.has("--update-mask")) {
    refuse("--config", "needs --update-mask, the fields to take from it, such as labels,orchestrator.slurm.nodeSets");
  }
  draft.refuse_flags_but({"--config", "--update-mask"});
  const model::Cluster body = draft.read_config();
  // As gcloud's own: what v1 lacks stays, unless the body or the mask names it.
  draft.spec = labelled("--update-mask", [&] {
    return patched(draft.spec, body, read_mask(draft.flags.text("--update-mask")), ApiVersion::kV1);
  });
}

}  // namespace

model::Cluster updated(const model::Cluster& stored, const GivenFlags& flags, const ClusterRef& scope,
                       const std::string& provider) {
  if (flags.values.empty() && std::ranges::none_of(flags.switches, [](const auto& entry) { return entry.second; })) {
    throw Error(ErrorKind::kInvalid, "no flag says what to change", "See `hostler update --help`.");
  }
  Draft draft(flags, scope.project, stored);
  if (flags.has("--config") || flags.has("--update-mask")) {
    read_patch(draft);
  } else {
    read_flags(draft);
  }
  if (!provider.empty() && lower(provider) != (stored.provider().empty() ? kLocalProvider : lower(stored.provider()))) {
    refuse("--provider", "a cluster's provider is fixed when it is created");
  }
  draft.report(validate(draft.spec));
  draft.report(google_faults_of_update(stored, draft.spec, scope.location));
  draft.sources.throw_if_faulty();
  return std::move(draft.spec);
}

}  // namespace hostler::gcloud
