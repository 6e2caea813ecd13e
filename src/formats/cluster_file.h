#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/text.h"
#include "formats/blueprint/flags.h"
#include "proto/model.pb.h"

namespace hostler {

// The command line's values, which win over the file's. Empty means not given.
struct Overrides {
  std::string name;
  std::string provider;
  std::string project;
  std::string zone;

  blueprint::Flags blueprint;
  // These two are for the formats that keep an account of their settings.
  bool ignore_unsupported = false;
  bool verbose = false;
};

struct ClusterFile {
  // Valid, and as given: without defaults.
  model::Cluster spec;
  Strings notes;
  bool is_blueprint = false;
  // By a blueprint's group, the other groups that it refers to.
  std::map<std::string, std::set<std::string>> group_needs;
};

// Both, with one line on settings that have no effect: a reader's count of them takes the place of their kinds.
Strings merge_notes(const Strings& of_file, Strings of_resolution);

// Reads any format. All faults are thrown together as one kInvalid error, a line each. "-" is standard input.
ClusterFile read_cluster_file(const fs::path& path, const Overrides& overrides);

// The same for text from somebody else: no file or variable of this machine is looked at. After a fault, `file` holds
// what could be read.
void read_cluster_text(std::string_view text, const Overrides& overrides, ClusterFile& file);

}  // namespace hostler
