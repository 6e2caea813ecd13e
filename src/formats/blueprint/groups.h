#pragma once

#include <optional>

#include "formats/blueprint/flags.h"
#include "formats/cluster_file.h"

namespace hostler::blueprint {

// Narrows a blueprint's cluster to the groups that --only or --skip chooses: what the others made stays as it is in
// `stored`, the deployed cluster. Returns false if there is nothing to make yet, and says why in the file's notes.
// A group that the blueprint has dropped is refused without --force, if what it made would go.
bool choose_groups(ClusterFile& file, const std::optional<model::Cluster>& stored, const Flags& flags);

// For `destroy` with --only or --skip: whether the storage is to stay. A choice that cannot be met is thrown.
bool spares_storage(const model::Cluster& stored, const Flags& flags);

}  // namespace hostler::blueprint
