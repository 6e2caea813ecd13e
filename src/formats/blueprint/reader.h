#pragma once

#include <string>

#include "formats/blueprint/module.h"
#include "formats/cluster_file.h"
#include "formats/document.h"
#include "formats/source_map.h"

namespace hostler::blueprint {

struct Documents {
  const Node& blueprint;
  std::string label;
  // The blueprint's. Empty for pasted text, which gets nothing from this machine.
  fs::path folder;
  // Null without -d.
  NodePtr deployment;
};

// The faults of the language and of the modules are thrown together. `sources` then knows where the model came from.
ClusterFile read_blueprint(const Documents& documents, const Overrides& overrides, SourceMap& sources);

}  // namespace hostler::blueprint
