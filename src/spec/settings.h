#pragma once

#include <google/protobuf/repeated_field.h>

#include <optional>
#include <string>

#include "spec/checker.h"

// The `config` maps: Slurm's own settings. Slurm ignores the letter case of their keys, and so does all here.
namespace hostler {

using Settings = google::protobuf::RepeatedPtrField<resolved::Setting>;

void check_settings(const model::SlurmOrchestrator& slurm, Checker& check);
Settings resolve_settings(const google::protobuf::Map<std::string, std::string>& config);

std::optional<std::string> find_setting(const Settings& settings, std::string_view key);

}  // namespace hostler
