#include <nlohmann/json.hpp>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/mounts.h"
#include "formats/blueprint/modules/reading.h"
#include "spec/checker.h"
#include "spec/references.h"

namespace hostler::blueprint {
namespace {

using Bucket = model::NewBucketConfig;

std::string bucket_name(const Module& module, const Draft& draft) {
  Strings parts{module["name_prefix"].text()};
  const std::string deployment = module["deployment_name"].text(draft.deployment.name);
  if (module["use_deployment_name_in_bucket_name"].flag(true)) parts.push_back(deployment);
  std::erase(parts, "");
  return parts.empty() ? "no-bucket-name-provided" : join(parts, "-");
}

void read_options(const Module& module, model::BucketOptions& options) {
  options.set_location(required(module["region"]).text());
  read_texts(module["placement_zones"], *options.mutable_placement_zones());
  options.set_random_suffix(module["random_suffix"].flag());
  options.set_force_destroy(module["force_destroy"].flag());
  read_texts(module["viewers"], *options.mutable_viewers());
  options.set_object_acls(!module["uniform_bucket_level_access"].flag(true));
  options.set_public_access_prevention(module["public_access_prevention"].text());
  if (const Setting& soft = module["soft_delete_retention_duration"]) options.set_soft_delete_seconds(soft.integer());
  options.set_versioning(module["enable_versioning"].flag());
  options.set_retention_seconds(module["retention_policy_period"].integer());
  options.set_object_retention(module["enable_object_retention"].flag());
  for (const Setting& rule : module["lifecycle_rules"].items()) {
    const nlohmann::json json{{"action", required(rule["action"]).text_map()},
                              {"condition", required(rule["condition"]).text_map()}};
    options.add_lifecycle_rules(json.dump());
  }
  if (const Setting& cache = module["anywhere_cache"]) {
    read_texts(required(cache["zones"]), *options.mutable_cache_zones());
    options.set_cache_ttl(cache["ttl"].text("86400s"));
    options.set_cache_admission_policy(cache["admission_policy"].text("admit-on-first-miss"));
  }
}

void read_class(const Module& module, Bucket& bucket) {
  const std::string name = choice(
      module["storage_class"], {"REGIONAL", "MULTI_REGIONAL", "STANDARD", "NEARLINE", "COLDLINE", "ARCHIVE", "RAPID"});
  // The first two are old names of STANDARD.
  Bucket::StorageClass storage_class = Bucket::STANDARD;
  Bucket::StorageClass_Parse(name, &storage_class);
  bucket.set_storage_class(storage_class);
  const Setting terminal = module["autoclass"]["terminal_storage_class"];
  if (!module["autoclass"]["enabled"].flag()) {
    terminal.without_effect("Autoclass is off");
    return;
  }
  bucket.mutable_autoclass()->set_enabled(true);
  bucket.mutable_autoclass()->set_terminal_storage_class(choice(terminal, {"NEARLINE", "ARCHIVE"}) == "ARCHIVE"
                                                             ? model::GcsAutoclassConfig::ARCHIVE
                                                             : model::GcsAutoclassConfig::NEARLINE);
}

Object read_bucket(const Module& module, Draft& draft) {
  const std::string id = add_storage(module, module.id, draft);
  model::StorageResource& resource = draft.cluster.mutable_storage_resources()->at(id);
  read_labels(module, draft, *resource.mutable_labels());
  Bucket& bucket = *resource.mutable_config()->mutable_new_bucket();
  module["name_prefix"].fills(element("storageResources", id) + ".config.newBucket.bucket");
  bucket.set_bucket(bucket_name(module, draft));
  read_options(module, *bucket.mutable_options());
  read_class(module, bucket);
  if (const Setting& hierarchical = module["enable_hierarchical_namespace"]; hierarchical.flag()) {
    bucket.mutable_hierarchical_namespace()->set_enabled(true);
    if (bucket.has_autoclass() || bucket.options().object_acls() || bucket.options().versioning()) {
      hierarchical.refuse("needs uniform bucket-level access, and neither Autoclass nor versioning");
    }
  }
  for (const std::string& input :
       words("project_id region placement_zones force_destroy viewers uniform_bucket_level_access "
             "public_access_prevention soft_delete_retention_duration enable_versioning retention_policy_period "
             "enable_object_retention lifecycle_rules anywhere_cache storage_class autoclass "
             "enable_hierarchical_namespace mount_options")) {
    draft.cloud_only(module[input], "real buckets, only folders");
  }
  without_effect(module, "anywhere_cache_create_timeout", "it is a time limit of Terraform's");

  const auto named = [&](const std::string& prefix) {
    return bucket.options().random_suffix() ? Value::deferred(prefix + Reference{id, std::string(kStorageName)}.text(),
                                                              "the name of the bucket " + id)
                                            : Value(prefix + bucket.bucket());
  };
  Object storage =
      offer_storage(id, {"", named(""), "gcsfuse"}, module["local_mount"], module["local_mount"].text("/mnt"),
                    module["mount_options"].text("defaults,_netdev,implicit_dirs"), draft);
  return {{"network_storage", storage},
          {"client_install_runner", storage["client_install_runner"]},
          {"mount_runner", storage["mount_runner"]},
          {"gcs_bucket_path", named("gs://")},
          {"gcs_bucket_name", named("")},
          {"anywhere_cache_ids", List()}};
}

}  // namespace

ModuleKind bucket_kind() {
  return {.source = "modules/file-system/cloud-storage-bucket",
          .inputs = words("project_id deployment_name region labels local_mount mount_options name_prefix "
                          "use_deployment_name_in_bucket_name random_suffix force_destroy viewers "
                          "enable_hierarchical_namespace uniform_bucket_level_access storage_class autoclass "
                          "public_access_prevention soft_delete_retention_duration enable_versioning "
                          "retention_policy_period enable_object_retention anywhere_cache "
                          "anywhere_cache_create_timeout"),
          .list_inputs = words("placement_zones lifecycle_rules"),
          .outputs = words("network_storage client_install_runner mount_runner gcs_bucket_path gcs_bucket_name "
                           "anywhere_cache_ids"),
          .read = read_bucket};
}

}  // namespace hostler::blueprint
