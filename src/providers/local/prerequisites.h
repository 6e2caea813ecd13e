#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "proto/api.pb.h"
#include "providers/provider.h"

// What this machine needs to run local clusters, and the command that mends each lack.
namespace hostler::local {

using HasProgram = std::function<bool(const std::string& program)>;

// The machine as the checks see it.
struct HostFacts {
  HasProgram has_program;
  // A file under /proc/sys, trimmed; empty if absent.
  std::function<std::string(const std::string& path)> sysctl;
  // Each throws an error whose hint is the remedy, if it knows one.
  std::function<void()> find_subordinate_ids;
  std::function<void()> try_namespaces;
  bool root = false;
  bool can_open_tun = false;
  fs::path program;
};

struct CheckScope {
  bool internet = false;
  // Really make the namespaces, even where no setting speaks against them.
  bool thorough = false;
  bool ansible = false;
  // The machines' programs come from an image.
  bool image = false;
};

// Programs, each with its Debian package.
using Needs = std::vector<std::pair<std::string, std::string>>;

struct Lack {
  Strings programs;
  std::set<std::string> packages;
  explicit operator bool() const { return !programs.empty(); }
};

bool runs_ansible(const resolved::Cluster& cluster);
// What runs on a cluster's machines.
Needs machine_needs(const HasProgram& has_program, bool ansible);
Lack lack_of(const Needs& needs, const HasProgram& has_program);

HostFacts this_host(const ProviderSite& site);
std::vector<api::Finding> check_prerequisites(const HostFacts& host, const CheckScope& scope);

}  // namespace hostler::local
