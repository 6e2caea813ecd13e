#pragma once

#include <string>
#include <vector>

#include "proto/figures.pb.h"
#include "spec/scope.h"

// Prometheus's text format.
namespace hostler::api {

inline constexpr const char* kExpositionType = "text/plain; version=0.0.4; charset=utf-8";

struct ClusterMetrics {
  ClusterRef cluster;
  rpc::Metrics metrics;
};

// A series that this edition does not know, as from a newer steward, is left out.
std::string exposition(const std::vector<ClusterMetrics>& clusters);

}  // namespace hostler::api
