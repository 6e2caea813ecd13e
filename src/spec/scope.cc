#include "spec/scope.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/names.h"

namespace hostler {

ClusterRef ClusterRef::parse(const std::string& text) {
  const Strings parts = split(text, '/');
  if (parts.size() != 6 || parts[0] != "projects" || parts[2] != "locations" || parts[4] != "clusters")
    return {.name = text};
  return {parts[1] == "-" ? "" : parts[1], parts[3] == "-" ? "" : parts[3], parts[5]};
}

bool ClusterRef::covers(std::string_view in_project, std::string_view in_location) const {
  return (project.empty() || project == in_project) && (location.empty() || location == in_location);
}

std::string ClusterRef::parent() const {
  return fmt::format("projects/{}/locations/{}", project.empty() ? "-" : project, location.empty() ? "-" : location);
}

void require_sound_scope(const ClusterRef& scope) {
  const auto& [project, location, name] = scope;
  if (!project.empty() && (!is_word(project, "-_.:") || project.starts_with('-') || project.size() > kLongestLabel)) {
    throw Error(
        ErrorKind::kInvalid,
        fmt::format("the project {} must be at most {} letters, digits and - _ . :", quote(project), kLongestLabel));
  }
  if (location.empty() || (location.size() <= kLongestLabel && region_of(location + "-a") == location)) return;
  const std::string_view region = region_of(location);
  throw Error(ErrorKind::kInvalid, fmt::format("the location {} is not a region, such as {}", quote(location),
                                               region.empty() ? region_of(kDefaultZone) : region));
}

std::string location_of(const model::Cluster& spec) {
  Strings zones{spec.zone(), spec.orchestrator().slurm().login_nodes().zone()};
  for (const model::SlurmNodeSet& set : spec.orchestrator().slurm().node_sets()) {
    if (spec.compute_resources().contains(set.compute_id()))
      zones.push_back(compute_of(spec, spec.compute_resources().at(set.compute_id())).zone);
  }
  const auto stated = std::ranges::find_if(zones, [](const std::string& zone) { return !region_of(zone).empty(); });
  return std::string(region_of(stated != zones.end() ? std::string_view(*stated) : kDefaultZone));
}

}  // namespace hostler
