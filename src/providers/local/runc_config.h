#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace hostler::local {

struct Bind {
  std::string source;
  std::string target;
  bool read_only = false;
};

struct SandboxSpec {
  std::string hostname;
  Strings command;
  std::string network_namespace;
  std::vector<Bind> binds;
  // One of the sandbox's ids is the host's root, which owns the device files.
  bool protect_devices = false;
};

// The config.json of a bundle whose root folder is `root`.
std::string runc_config(const SandboxSpec& spec);

}  // namespace hostler::local
