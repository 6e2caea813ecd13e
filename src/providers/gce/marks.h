#pragma once

#include <optional>
#include <string>

#include "proto/resolved.pb.h"
#include "providers/gce/json.h"

// Everything that a cluster makes in the cloud bears its mark: in labels where the resource has them, otherwise at the
// end of its description. Only what bears the mark is adopted or deleted.
namespace hostler::gce {

inline constexpr const char* kClusterLabel = "hostler-cluster";
inline constexpr const char* kUidLabel = "hostler-uid";
// What it is for. Of a machine and its disks: controller, login, compute, nfs or builder.
inline constexpr const char* kRoleLabel = "hostler-role";

struct Mark {
  std::string cluster;
  std::string uid;

  static Mark of(const resolved::Cluster& cluster) { return {cluster.name(), cluster.uid()}; }
  // From its labels or its description.
  static std::optional<Mark> on(const Json& resource);
  bool is_on(const Json& resource) const;

  // The user's labels, with the mark and the role.
  Json labels(std::string_view role, Json given = {}) const;
  // "TEXT [hostler CLUSTER UID]"
  std::string description(std::string_view text = {}) const;
  // For Compute Engine's lists of what has labels.
  std::string filter() const;

  auto operator<=>(const Mark&) const = default;
};

}  // namespace hostler::gce
