#pragma once

#include <string>

#include "proto/model.pb.h"

// Clusters are told apart by project, location and name.
namespace hostler {

inline constexpr const char* kDefaultProject = "local";

// An empty part stands for any.
struct ClusterRef {
  std::string project;
  std::string location;
  std::string name;

  // A bare name, or a full one in which "-" stands for any.
  static ClusterRef parse(const std::string& text);

  bool covers(std::string_view in_project, std::string_view in_location) const;
  // "projects/P/locations/L"
  std::string parent() const;
  std::string full_name() const { return parent() + "/clusters/" + name; }
};

// Throws kInvalid unless a new cluster can be put there. An empty part passes.
void require_sound_scope(const ClusterRef& scope);

// The region of the first zone that the spec states, or else of the default zone.
std::string location_of(const model::Cluster& spec);

}  // namespace hostler
