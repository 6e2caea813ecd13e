#pragma once

#include "formats/document.h"
#include "formats/source_map.h"

namespace hostler {

// A document in Google's form without what the model has no field for. Typed Slurm settings are rewritten, what only
// Google's servers set is dropped, and what is not about Slurm on machines is a fault.
NodePtr in_model_terms(const Node& root, SourceMap& sources);

}  // namespace hostler
