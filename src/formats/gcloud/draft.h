#pragma once

#include <array>
#include <string>
#include <vector>

#include "formats/gcloud/flag_item.h"
#include "formats/gcloud/given_flags.h"
#include "formats/source_map.h"
#include "proto/model.pb.h"

// What `create` and `update` share.
namespace hostler::gcloud {

inline constexpr const char* kSlurmPath = "orchestrator.slurm";

// A spec while flags fill it in.
struct Draft {
  Draft(const GivenFlags& given, std::string project_id, model::Cluster start = {});

  model::SlurmOrchestrator& slurm() { return *spec.mutable_orchestrator()->mutable_slurm(); }
  Target target(google::protobuf::Message& message, std::string path) { return {message, std::move(path), sources}; }
  // With "projects/PROJECT/" before it, unless it names a project.
  std::string in_project(const std::string& name) const;

  // Over all repeats of the flag.
  std::vector<FlagItem> items(const std::string& flag) const;
  // The same for a plain list, each entry once.
  Strings list(const std::string& flag) const;
  // For --config, which is a whole spec.
  void refuse_flags_but(const Strings& allowed) const;
  // JSON, or the file of that name.
  model::Cluster read_config() const;
  void report(const Faults& faults);

  const GivenFlags& flags;
  std::string project;
  model::Cluster spec;
  SourceMap sources{"the command line"};
};

// A case of a resource's config, and its flags.
struct ResourceFlags {
  const char* create;
  const char* add;
  const char* remove;
  int field_number;
};

extern const std::array<ResourceFlags, 7> kStorageFlags;
// In the order in which gcloud gives them a template's node sets.
extern const std::array<ResourceFlags, 4> kComputeFlags;

// --X gives a list of scripts; --add-X and --remove-X change it.
struct ScriptFlag {
  std::string name;
  std::string field;
  google::protobuf::RepeatedPtrField<std::string>* (model::SlurmOrchestrator::*scripts)();
};

extern const std::array<ScriptFlag, 4> kScriptFlags;

// storage_flags.cc
struct AddedStorage {
  std::string id;
  bool id_was_given;
};
std::vector<AddedStorage> add_storage(Draft& draft, const std::string& flag, int field_number);
// Returns the ids of what is gone.
Strings remove_storage(Draft& draft, const std::string& flag);
// /sharedN, or its like for the kind of storage, with N above all that are taken.
std::string next_mount_point(const model::StorageResourceConfig& config, const Strings& taken);

// compute_flags.cc. Returns the id.
std::string add_compute(Draft& draft, FlagItem item, int field_number);
void remove_compute(Draft& draft, const ResourceFlags& kind);
// Of the machines or their reservation; empty if the item does not say.
std::string zone_of(const FlagItem& item);

// slurm_flags.cc
using StorageConfigs = google::protobuf::RepeatedPtrField<model::StorageConfig>;
void add_labels(Draft& draft, const std::string& flag);
void edit_login_nodes(Draft& draft, FlagItem item);
void add_node_set(Draft& draft, FlagItem item, const StorageConfigs& mounts);
void edit_node_set(Draft& draft, FlagItem item, int index);
void add_partition(Draft& draft, FlagItem item);
void edit_partition(Draft& draft, FlagItem item, int index);
void set_default_partition(Draft& draft);
void add_scripts(Draft& draft, const ScriptFlag& kind, const std::string& flag);
// From the flag, which is --slurm-config or its like, or from --slurm-conf-file.
void edit_slurm_config(Draft& draft, const std::string& flag);

}  // namespace hostler::gcloud
