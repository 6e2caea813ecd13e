#pragma once

#include <string>

#include "proto/model.pb.h"

// The parts of the model that a blueprint's groups make, by path: "controller", "storageResources[homefs]".
namespace hostler::blueprint {

// With an item's id in the place of its index, which a later version of the blueprint may change.
std::string lasting_path(const model::Cluster& cluster, const std::string& path);

// These take lasting paths.
bool has_part(const model::Cluster& cluster, const std::string& path);
// Removes the part from `to` if `from` lacks it.
void copy_part(const model::Cluster& from, model::Cluster& to, const std::string& path);

}  // namespace hostler::blueprint
