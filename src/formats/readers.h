#pragma once

#include "base/text.h"
#include "formats/document.h"
#include "formats/source_map.h"
#include "proto/model.pb.h"

// One reader for each input format. Each takes a mapping, and leaves its faults in the source map.
namespace hostler {

model::Cluster read_google_form(const Node& root, SourceMap& sources);
model::Cluster read_short_form(const Node& root, SourceMap& sources);

// The messages that have a field of this folded name, as paths in Google's form: "orchestrator.slurm.nodeSets[]".
Strings google_form_homes(const std::string& folded);
// The first few of such paths, each once, for a message.
Strings name_homes(const Strings& paths);

// Clears what only a server sets, as in the output of `describe`, and returns those fields' names.
Strings drop_output_only(model::Cluster& spec);

}  // namespace hostler
