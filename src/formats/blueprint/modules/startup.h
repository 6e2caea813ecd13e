#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/blueprint/module.h"
#include "proto/model.pb.h"

namespace hostler::blueprint {

// A part of the model, and the setting that its faults point at.
template <typename Part>
struct Written {
  Part part;
  Setting origin;
};

using Mounts = std::vector<Written<model::StorageConfig>>;

// What a start-up script does to a machine.
struct Startup {
  std::vector<Written<model::Runner>> runners;
  Mounts mounts;
  std::optional<Written<model::LocalSsd>> local_ssd;
  model::Software software;
  // The startup-script modules that it comes from.
  std::set<std::string> modules;

  void append(const Startup& later);
};

// Text that stands for the start-up wherever a blueprint may put a script.
Value as_script(Startup startup, const std::string& what, Draft& draft);
// The other way. Text around what as_script() made becomes shell runners, named after `file`.
Startup read_script(const Setting& script, const std::string& file, const Draft& draft);

// Whether the text has something in it that as_script() made.
bool holds_script(const Setting& content);

// With the bytes as content or, unless they are text, as Base64.
model::Runner make_runner(model::Runner::Type type, const std::string& destination, const std::string& bytes);

// All but the mounts and the local SSD.
template <typename Group>
void add_runners(const Startup& startup, const std::string& path, Group& group) {
  for (const auto& [runner, origin] : startup.runners) {
    origin.fills(path + ".runners[" + std::to_string(group.runners_size()) + "]");
    *group.add_runners() = runner;
  }
  if (startup.software.ByteSizeLong() > 0) *group.mutable_software() = startup.software;
}

}  // namespace hostler::blueprint
