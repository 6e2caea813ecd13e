#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "proto/api.pb.h"
#include "providers/provider.h"

// What this machine needs to run local clusters, and the command that mends each lack.
namespace hostler::local {

// The machine as the checks see it.
struct HostFacts {
  std::function<bool(const std::string& program)> has_program;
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
};

HostFacts this_host(const ProviderSite& site);
std::vector<api::Finding> check_prerequisites(const HostFacts& host, const CheckScope& scope);

}  // namespace hostler::local
