#include "formats/blueprint/groups.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "formats/blueprint/parts.h"
#include "spec/validate.h"

namespace hostler::blueprint {
namespace {

using Names = std::set<std::string>;

Strings names_of(const model::Cluster& cluster) {
  Strings names;
  for (const model::DeploymentGroup& group : cluster.deployment().groups()) names.push_back(group.name());
  return names;
}

// Of the groups that are among `names`, or of those that are not.
Names parts_of(const model::Cluster& cluster, const Names& names, bool among) {
  Names parts;
  for (const model::DeploymentGroup& group : cluster.deployment().groups()) {
    if (names.contains(group.name()) == among) parts.insert(group.parts().begin(), group.parts().end());
  }
  return parts;
}

std::string controller_group(const model::Cluster& cluster) {
  for (const model::DeploymentGroup& group : cluster.deployment().groups()) {
    if (std::ranges::count(group.parts(), "controller") > 0) return group.name();
  }
  return "";
}

// gcluster would have made them in an earlier run. hostler makes nothing before the cluster, so it makes them now.
void add_needed_groups(ClusterFile& file, const Strings& deployed, Names& chosen) {
  Strings added;
  const Strings all = names_of(file.spec);
  // A group needs only earlier ones.
  for (auto group = all.rbegin(); group != all.rend(); ++group) {
    if (!chosen.contains(*group)) continue;
    for (const std::string& needed : file.group_needs[*group]) {
      if (std::ranges::count(deployed, needed) == 0 && chosen.insert(needed).second) added.push_back(needed);
    }
  }
  if (!added.empty())
    file.notes.push_back("deployed too, since the chosen groups need what they make: " + join(added, ", "));
}

// The chosen groups' parts from `fresh`, the others' from `stored`, and all else from the one that has the controller.
model::Cluster combine(const model::Cluster& fresh, const model::Cluster& stored, const Names& chosen) {
  const bool from_fresh = chosen.contains(controller_group(fresh));
  model::Cluster result = from_fresh ? fresh : stored;
  const Names taken = parts_of(fresh, chosen, true);
  const Names kept = parts_of(stored, chosen, false);
  for (const model::Cluster* cluster : {&fresh, &stored}) {
    for (const std::string& part : parts_of(*cluster, chosen, !from_fresh)) {
      if (from_fresh && !taken.contains(part)) copy_part(stored, result, part);
      if (!from_fresh && (taken.contains(part) || !kept.contains(part))) copy_part(fresh, result, part);
    }
  }

  std::map<std::string, model::DeploymentGroup> old;
  for (const model::DeploymentGroup& group : stored.deployment().groups()) {
    if (!chosen.contains(group.name())) old[group.name()] = group;
  }
  *result.mutable_deployment() = fresh.deployment();
  auto& groups = *result.mutable_deployment()->mutable_groups();
  groups.Clear();
  for (const model::DeploymentGroup& group : fresh.deployment().groups()) {
    if (chosen.contains(group.name())) *groups.Add() = group;
    if (const auto found = old.extract(group.name())) *groups.Add() = found.mapped();
  }
  for (const auto& [name, group] : old) *groups.Add() = group;
  return result;
}

void refuse_dropped_groups(const model::Cluster& result, const model::Cluster& stored) {
  const Strings now = names_of(result);
  for (const model::DeploymentGroup& group : stored.deployment().groups()) {
    if (std::ranges::count(now, group.name()) > 0) continue;
    Strings lost;
    for (const std::string& part : group.parts()) {
      if (!has_part(result, part)) lost.push_back(part);
    }
    if (lost.empty()) continue;
    throw Error(ErrorKind::kInvalid,
                fmt::format("the blueprint no longer has the group {}, which made {}", group.name(), join(lost, ", ")),
                "--force deletes that; --only, with the other groups' names, keeps it.");
  }
}

}  // namespace

bool choose_groups(ClusterFile& file, const std::optional<model::Cluster>& stored, const Flags& flags) {
  const model::Cluster before = stored.value_or(model::Cluster());
  const Strings all = names_of(file.spec);
  Names chosen(all.begin(), all.end());
  for (const std::string& group : groups_left_out(flags, all)) chosen.erase(group);

  if (!flags.only.empty() || !flags.skip.empty()) {
    const std::string main_group = controller_group(file.spec);
    if (!stored && !chosen.contains(main_group)) {
      file.notes.push_back(
          fmt::format("hostler makes networks, storage and images with the cluster, which is in group {}", main_group));
      return false;
    }
    add_needed_groups(file, names_of(before), chosen);
    file.spec = combine(file.spec, before, chosen);
    if (const Faults faults = validate(file.spec); !faults.empty()) {
      throw Error(ErrorKind::kInvalid,
                  fmt::format("the chosen groups do not fit the others as those are deployed: {}: {}", faults[0].path,
                              faults[0].message),
                  "Deploy the groups together.");
    }
    Strings others = all;
    std::erase_if(others, [&](const std::string& group) { return chosen.contains(group); });
    if (!others.empty()) file.notes.push_back("these groups stay as they are: " + join(others, ", "));
  }
  if (!flags.force) refuse_dropped_groups(file.spec, before);
  return true;
}

bool spares_storage(const model::Cluster& stored, const Flags& flags) {
  if (flags.only.empty() && flags.skip.empty()) return false;
  if (!stored.has_deployment()) {
    throw Error(ErrorKind::kInvalid,
                "--only and --skip choose among a blueprint's groups, and this cluster is not from a blueprint");
  }
  const Strings left_out = groups_left_out(flags, names_of(stored));
  const Names spared = parts_of(stored, Names(left_out.begin(), left_out.end()), true);
  const auto spares = [&](std::string_view start) {
    return std::ranges::any_of(spared, [&](const std::string& part) { return part.starts_with(start); });
  };
  if (spares("controller") || spares("orchestrator")) {
    throw Error(ErrorKind::kInvalid,
                "a cluster's machines go together, and the groups that are left out have some of them",
                "To remove a part of the cluster, take it out of the blueprint and deploy with -w.");
  }
  return spares("storageResources");
}

}  // namespace hostler::blueprint
