#pragma once

#include "proto/resolved.pb.h"
#include "spec/checker.h"

// Where machines are: the file's `topology`, and the layout of the local provider's simulated data centre.
namespace hostler {

inline constexpr const char* kTreePlugin = "topology/tree";

void check_places(const model::Cluster& spec, Checker& check);
// After resolve_hosts(). Returns notes.
Strings resolve_places(const model::Cluster& spec, resolved::Cluster& cluster);

// With the defaults where the cluster has none, as one from an older hostler.
resolved::Topology data_centre_layout(const resolved::Cluster& cluster);

// Whether Slurm is given hostler's tree of places. It is not where the file asks for another plugin.
bool tells_topology(const resolved::Cluster& cluster);

// "block b1, sub-block s2, host b1-s2-h3"
std::string describe_place(const resolved::Place& place);

}  // namespace hostler
