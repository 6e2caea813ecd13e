#pragma once

#include <string>

#include "formats/document.h"
#include "formats/google/typed_config.h"
#include "formats/source_map.h"
#include "proto/model.pb.h"

// Slurm's own settings as gcloud's flags give them.
namespace hostler::gcloud {

// Sets the keys that are given and keeps the others. An empty value removes its key, and no key at all removes all.
void merge_config(const NodePtr& given, ConfigLevel level, const Place& place, SourceMap& sources, ConfigMap& config);

// The settings of a slurm.conf replace those of the cluster, its node sets and its partitions. An empty path clears
// them.
void replace_config_from_file(const std::string& path, model::Cluster& spec, SourceMap& sources);

}  // namespace hostler::gcloud
