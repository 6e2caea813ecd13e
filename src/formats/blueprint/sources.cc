#include "formats/blueprint/sources.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace hostler::blueprint {
namespace {

struct OldModule {
  std::string_view name;
  int version;
  std::string_view change;
};

constexpr std::string_view kController =
    "change its source to community/modules/scheduler/schedmd-slurm-gcp-v6-controller, and add the login module to its "
    "`use`";
constexpr std::string_view kLogin =
    "change its source to community/modules/scheduler/schedmd-slurm-gcp-v6-login, and take the controller out of its "
    "`use`: in v6 the controller uses the login module";

constexpr std::array<OldModule, 9> kOldModules{{
    {"schedmd-slurm-on-gcp-controller", 4, kController},
    {"schedmd-slurm-on-gcp-login-node", 4, kLogin},
    {"schedmd-slurm-on-gcp-partition", 4,
     "split it into a community/modules/compute/schedmd-slurm-gcp-v6-nodeset, with the machine's settings, "
     "node_count_static and node_count_dynamic_max, and a schedmd-slurm-gcp-v6-partition that uses it"},
    {"schedmd-slurm-gcp-v5-controller", 5, kController},
    {"schedmd-slurm-gcp-v5-login", 5, kLogin},
    {"schedmd-slurm-gcp-v5-node-group", 5,
     "change its source to community/modules/compute/schedmd-slurm-gcp-v6-nodeset, and add the network to its `use`"},
    {"schedmd-slurm-gcp-v5-partition", 5,
     "change its source to community/modules/compute/schedmd-slurm-gcp-v6-partition, and let it use only nodesets: the "
     "network moves to their `use`, and file systems to the controller's"},
    {"schedmd-slurm-gcp-v5-partition-dynamic", 5,
     "replace it with a schedmd-slurm-gcp-v6-nodeset and a schedmd-slurm-gcp-v6-partition that uses it"},
    {"schedmd-slurm-gcp-v5-hybrid", 5,
     "v6 has no hybrid module, so replace it with community/modules/scheduler/schedmd-slurm-gcp-v6-controller"},
}};

std::string last_element(const std::string& path) {
  const Strings elements = split_nonempty(path, '/');
  return elements.empty() ? "" : elements.back();
}

}  // namespace

ModuleSource identify(const std::string& source, const std::vector<ModuleKind>& kinds) {
  // The Toolkit's repository has had two names.
  static const RE2 kToolkit(
      R"((?i)(?:((?:git::)?(?:\w+://)?(?:git@)?github\.com[:/]GoogleCloudPlatform/(?:cluster|hpc)-toolkit(?:\.git)?/+)|(\./))?)"
      R"((?:community/)?modules/[\w-]+/[\w-]+/?)");
  const std::string path = source.substr(0, source.find('?'));
  ModuleSource found{last_element(path)};
  std::string repository;
  std::string folder;
  if (!RE2::FullMatch(path, kToolkit, &repository, &folder)) return found;
  found.pinned = !repository.empty();
  found.local = !folder.empty();
  const auto kind =
      std::ranges::find(kinds, found.name, [](const ModuleKind& one) { return last_element(one.source); });
  if (kind != kinds.end()) found.kind = &*kind;
  return found;
}

std::string advice_on_old_module(const std::string& name) {
  const auto* const old = std::ranges::find(kOldModules, lower(name), &OldModule::name);
  if (old == kOldModules.end()) return "";
  return fmt::format("this blueprint is for Slurm-GCP v{}, and hostler reads v6; {}", old->version, old->change);
}

}  // namespace hostler::blueprint
