#pragma once

#include "base/text.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {

struct Resolution {
  resolved::Cluster cluster;
  // What the user should know: assumptions made, and settings without effect on this provider.
  Strings notes;
};

struct ResolveOptions {
  resolved::Owner owner;
  // Leaves out the start-up scripts.
  bool skip_scripts = false;
};

// It starts with "#!" and has Unix line ends. Empty for a blank one.
std::string runnable_script(std::string_view script);

// Without its id.
resolved::Storage storage_of(const model::StorageResourceConfig& config);

// Fills in every default of a valid spec. The uid and the generation are left to the director.
Resolution resolve(const model::Cluster& spec, const ResolveOptions& options);

}  // namespace hostler
