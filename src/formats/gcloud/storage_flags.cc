#include <fmt/core.h>

#include <algorithm>

#include "formats/gcloud/draft.h"
#include "formats/gcloud/shorthand.h"
#include "spec/checker.h"
#include "spec/names.h"

namespace hostler::gcloud {
namespace {

namespace pb = google::protobuf;
using Config = model::StorageResourceConfig;

// `kind` is also the field that holds the name.
struct Identity {
  std::string kind;
  std::string name;
};

Identity identity_of(const Config& config) {
  if (config.has_new_filestore()) return {"filestore", config.new_filestore().filestore()};
  if (config.has_existing_filestore()) return {"filestore", config.existing_filestore().filestore()};
  if (config.has_new_lustre()) return {"lustre", config.new_lustre().lustre()};
  if (config.has_existing_lustre()) return {"lustre", config.existing_lustre().lustre()};
  if (config.has_new_bucket()) return {"bucket", config.new_bucket().bucket()};
  if (config.has_existing_bucket()) return {"bucket", config.existing_bucket().bucket()};
  if (!config.has_existing_nfs()) return {};
  return {"nfs", config.existing_nfs().server_ip_address() + ":" + config.existing_nfs().remote_mount()};
}

// The older spelling gives existing storage as a list of names.
std::vector<FlagItem> storage_items(const Draft& draft, const std::string& flag) {
  std::vector<FlagItem> items;
  for (const std::string& value : draft.flags.all(flag)) {
    if (is_structured(value)) {
      for (const NodePtr& item : labelled(flag, [&] { return as_mappings(text_node(value)); }))
        items.emplace_back(item, flag);
      continue;
    }
    for (const std::string& name : labelled(flag, [&] { return split_list(value); })) {
      items.emplace_back(text_node(""), flag).set("name", name);
    }
  }
  return items;
}

void store_filestore(FlagItem& item, const Target& target, model::NewFilestoreConfig& config) {
  item.require({"tier", "capacityGb", "fileshare"});
  const Target share = target.within(*config.add_file_shares(), "fileShares[0]");
  item.store("capacityGb", share);
  item.store("fileshare", share, "fileShare");
  for (const char* key : {"tier", "protocol", "description"}) item.store(key, target);
}

void store_bucket(FlagItem& item, const Target& target, model::NewBucketConfig& config) {
  model::GcsAutoclassConfig autoclass;
  item.store("enableAutoclass", target.within(autoclass, "autoclass"), "enabled");
  item.store("terminalStorageClass", target.within(autoclass, "autoclass"));
  if (autoclass.enabled() || autoclass.terminal_storage_class() != 0) {
    item.forbid("storageClass", "cannot be given together with Autoclass; keep one");
    autoclass.set_enabled(true);
    *config.mutable_autoclass() = autoclass;
  } else {
    item.set_default("storageClass", "STANDARD");
  }
  item.store("storageClass", target);
  item.store("enableHNS", target.within(*config.mutable_hierarchical_namespace(), "hierarchicalNamespace"), "enabled");
  if (!config.hierarchical_namespace().has_enabled()) config.clear_hierarchical_namespace();
}

void store_lustre(FlagItem& item, const Target& target, model::NewLustreConfig& config) {
  item.require({"capacityGb", "filesystem"});
  for (const char* key : {"capacityGb", "filesystem", "perUnitStorageThroughput", "description"})
    item.store(key, target);
  item.store("dynamicTierOptionsMode", target.within(*config.mutable_dynamic_tier_options(), "dynamicTierOptions"),
             "mode");
  if (config.dynamic_tier_options().mode() == 0) config.clear_dynamic_tier_options();
}

std::string id_from(std::string_view name) {
  std::string id = lower(last_name(name));
  std::ranges::replace_if(id, [](char c) { return c == '_' || c == '.'; }, '-');
  return id;
}

void require_new(const model::Cluster& spec, const FlagItem& item, const std::string& id, const Identity& identity) {
  if (spec.storage_resources().contains(id))
    refuse(item.label(), "the cluster already has storage with the id " + quote(id));
  for (const auto& [other_id, resource] : spec.storage_resources()) {
    const Identity other = identity_of(resource.config());
    if (other.kind != identity.kind || other.name != identity.name) continue;
    refuse(item.label(), fmt::format("the cluster already has {}, as {}", quote(identity.name), quote(other_id)));
  }
}

AddedStorage add_one(Draft& draft, FlagItem& item, const pb::FieldDescriptor& field) {
  constexpr size_t kMostResources = 1000;
  if (draft.spec.storage_resources().size() >= kMostResources) {
    refuse(item.label(), fmt::format("flags give a cluster at most {} storage resources", kMostResources));
  }
  Config config;
  pb::Message& chosen = *Config::GetReflection()->MutableMessage(&config, &field);
  const std::string kind = identity_of(config).kind;
  if (kind == "nfs") {
    item.require({"id", "serverIpAddress", "remoteMount"});
  } else {
    item.rename(kind, "name");
    item.require({"name"});
    item.set("name", kind == "bucket" ? item.text("name") : draft.in_project(item.text("name")));
  }
  const bool id_was_given = item.has("id");
  item.set_default("id", id_from(item.text("name")));
  const std::string id = item.take_text("id");
  draft.sources.record({element("storageResources", id), item.label("id")});

  const Target target = draft.target(chosen, fmt::format("storageResources[{}].config.{}", id, field.json_name()));
  if (kind == "nfs") {
    item.store_rest(target);
  } else {
    item.store("name", target, kind);
  }
  if (config.has_new_filestore()) store_filestore(item, target, *config.mutable_new_filestore());
  if (config.has_new_bucket()) store_bucket(item, target, *config.mutable_new_bucket());
  if (config.has_new_lustre()) store_lustre(item, target, *config.mutable_new_lustre());
  item.finish();
  require_new(draft.spec, item, id, identity_of(config));
  *(*draft.spec.mutable_storage_resources())[id].mutable_config() = std::move(config);
  return {id, id_was_given};
}

}  // namespace

// One flag removes both the new and the existing storage of a kind.
const std::array<ResourceFlags, 7> kStorageFlags{{
    {"--create-filestores", "--add-new-filestore-instances", "", Config::kNewFilestoreFieldNumber},
    {"--filestores", "--add-filestore-instances", "--remove-filestore-instances",
     Config::kExistingFilestoreFieldNumber},
    {"--create-lustres", "--add-new-lustre-instances", "", Config::kNewLustreFieldNumber},
    {"--lustres", "--add-lustre-instances", "--remove-lustre-instances", Config::kExistingLustreFieldNumber},
    {"--create-buckets", "--add-new-storage-buckets", "", Config::kNewBucketFieldNumber},
    {"--buckets", "--add-storage-buckets", "--remove-storage-buckets", Config::kExistingBucketFieldNumber},
    {"--nfs", "--add-nfs", "--remove-nfs", Config::kExistingNfsFieldNumber},
}};

std::vector<AddedStorage> add_storage(Draft& draft, const std::string& flag, int field_number) {
  std::vector<AddedStorage> added;
  for (FlagItem& item : storage_items(draft, flag)) {
    added.push_back(add_one(draft, item, *Config::descriptor()->FindFieldByNumber(field_number)));
  }
  return added;
}

Strings remove_storage(Draft& draft, const std::string& flag) {
  auto& resources = *draft.spec.mutable_storage_resources();
  Strings removed;
  for (const std::string& given : draft.list(flag)) {
    Strings choices;
    const size_t before = removed.size();
    for (const std::string& id : keys_of(resources)) {
      const auto [kind, name] = identity_of(resources.at(id).config());
      if (kind.empty() || flag.find(kind) == std::string::npos) continue;
      choices.push_back(fmt::format("{} ({})", name, id));
      if (given == id || given == name || draft.in_project(given) == name) removed.push_back(id);
    }
    if (removed.size() != before + 1) {
      refuse(flag, fmt::format("{} is not the name or id of one such storage; the cluster has {}", quote(given),
                               choices.empty() ? "none" : join(choices, ", ")));
    }
    draft.sources.record({element("storageResources", removed.back()), flag});
    resources.erase(removed.back());
  }
  return removed;
}

std::string next_mount_point(const Config& config, const Strings& taken) {
  const std::string kind = identity_of(config).kind;
  const std::string stem = kind == "filestore" ? "/shared"
                           : kind == "lustre"  ? "/scratch"
                           : kind == "bucket"  ? "/data"
                                               : "/nfs";
  constexpr int64_t kHighest = 1'000'000;
  int64_t next = 0;
  for (const std::string& point : taken) {
    const auto number = point.starts_with(stem) ? parse_int(point.substr(stem.size())) : std::nullopt;
    if (number && *number < kHighest) next = std::max(next, *number + 1);
  }
  return stem + std::to_string(next);
}

}  // namespace hostler::gcloud
