#pragma once

#include <string>

#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

// Maintenance windows, and the updates that wait for them. Pure.
namespace hostler {

void resolve_windows(const model::Cluster& spec, resolved::Cluster& cluster);

// Whether going from one to the other removes, rebuilds or drains a machine.
bool is_disruptive(const resolved::Cluster& running, const resolved::Cluster& wanted);

// The start of the next window. 0 while one is open, and for a cluster that has none or ignores them.
int64_t next_window(const resolved::Cluster& cluster, int64_t now);

// "Sunday 02:00 UTC for 4h, ..."
std::string describe_windows(const resolved::Cluster& cluster);

}  // namespace hostler
