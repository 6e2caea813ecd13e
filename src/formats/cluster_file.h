#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "base/text.h"
#include "proto/model.pb.h"

namespace hostler {

// The command line's values, which win over the file's. Empty means not given.
struct Overrides {
  std::string name;
  std::string provider;
  std::string project;
  std::string zone;
};

struct ClusterFile {
  // Valid, and as given: without defaults.
  model::Cluster spec;
  Strings notes;
};

// Reads any format. All faults are thrown together as one kInvalid error, a line each. "-" is standard input.
ClusterFile read_cluster_file(const fs::path& path, const Overrides& overrides);

}  // namespace hostler
