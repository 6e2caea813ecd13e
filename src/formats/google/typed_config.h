#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "formats/document.h"
#include "formats/source_map.h"
#include "proto/model.pb.h"

// The model keeps Slurm's settings as slurm.conf spells them. Google's alpha API has lists, enums and objects for them.
namespace hostler {

using ConfigMap = google::protobuf::Map<std::string, std::string>;

enum class ConfigLevel { kCluster, kPartition, kNodeSet };

// Nothing for any other field than these three.
std::optional<ConfigLevel> config_level(const google::protobuf::FieldDescriptor& field);

// The mapping with each typed value in Slurm's spelling. What is in Slurm's spelling already stays.
NodePtr untyped_config(const NodePtr& config, ConfigLevel level, const Place& place, SourceMap& sources);

// The setting that a parameter such as bfInterval belongs to, if it is one of Google's.
std::optional<std::string> parameter_group(std::string_view name);

// The cluster's has room for any key. Partitions and node sets have room only for Google's.
bool has_typed_form(const std::string& key, ConfigLevel level);
nlohmann::ordered_json typed_config(const ConfigMap& config, ConfigLevel level);

// Google has a partition's allowAccounts, allowQos and qos in its config, and a spec with `accounting` has fields for
// them.
void move_partition_rules_to_config(model::Cluster& spec);
void move_partition_rules_to_fields(model::Cluster& spec);

}  // namespace hostler
