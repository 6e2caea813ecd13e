#pragma once

#include <set>
#include <string>

#include "proto/api.pb.h"

namespace hostler::director {

inline constexpr const char* kDeletesFiles = "DELETES ALL ITS FILES";

struct NodeFates {
  std::set<std::string> removed;
  std::set<std::string> rebuilt;
  // Hosts, which get another shape or other scripts in place.
  std::set<std::string> changed;
};

// Lists every difference in the plan. For a new cluster, `before` is empty.
NodeFates add_changes(const resolved::Cluster& before, const resolved::Cluster& after, api::Plan& plan);

}  // namespace hostler::director
