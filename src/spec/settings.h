#pragma once

#include <google/protobuf/repeated_field.h>

#include <optional>
#include <string>

#include "spec/checker.h"

// The `config` maps: Slurm's own settings. Slurm ignores the letter case of their keys, and so does all here.
namespace hostler {

using Settings = google::protobuf::RepeatedPtrField<resolved::Setting>;

void check_settings(const model::Cluster& spec, Checker& check);

enum class SettingScope { kCluster, kPartition, kNodeSet };
// Whether hostler sets the key itself, so that `config` may not.
bool is_hostlers_own(SettingScope scope, const std::string& key);

Settings resolve_settings(const google::protobuf::Map<std::string, std::string>& config);

std::optional<std::string> find_setting(const Settings& settings, std::string_view key);

}  // namespace hostler
