#pragma once

#include <map>
#include <string>

#include "formats/blueprint/outline.h"
#include "formats/blueprint/scope.h"
#include "formats/cluster_file.h"

namespace hostler::blueprint {

// Merges the blueprint's variables, the deployment file's and the flags', and works them out into the scope.
// Returns where each one that the user gave got its value.
std::map<std::string, Place> work_out_variables(const Outline& blueprint, const Outline& deployment,
                                                const Overrides& overrides, Scope& scope, Account& account);

// The items of --vars or --backend-config, as one mapping.
Formula read_assignments(const Strings& lists, const std::string& flag, const std::string& field, Account& account);

// The second's labels over the first's.
Outcome merge_labels(const Outcome& base, const Outcome& own, const Place& place, Account& account);

}  // namespace hostler::blueprint
