#pragma once

#include <vector>

#include "base/text.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"
#include "spec/checker.h"

// A spec for the gce provider.
namespace hostler {

// The keys in Cloud.service_accounts of those that hostler adds.
inline constexpr const char* kControllerAccount = "hostler/controller";
inline constexpr const char* kNodesAccount = "hostler/nodes";

bool is_for_gce(const model::Cluster& spec);
// Whether a setting of cloudConfig would make Slurm look for another topology than the tree that hostler writes.
bool needs_other_topology(std::string_view key, std::string_view value);

// The one that the spec states. On gce, failing that, the one that its new resources are named in.
std::string project_of(const model::Cluster& spec);
// With its project and zone, and without the settings of the local provider.
model::Cluster with_cloud_defaults(model::Cluster spec);

// Adds Cluster.cloud and each MachineGroup.cloud to what the shared resolver made of with_cloud_defaults().
void resolve_cloud(const model::Cluster& spec, resolved::Cluster& cluster);
// Assumptions made, and settings without effect.
void note_cloud(const model::Cluster& spec, const resolved::Cluster& cluster, Strings& notes);

// Google's rules. Those that need the defaults are tried only if nothing else is wrong.
void add_cloud_faults(const model::Cluster& spec, Faults& faults);

// The controller, the login nodes, then the node sets.
std::vector<const resolved::MachineGroup*> machine_groups(const resolved::Cluster& cluster);
// The machine that builds an image, and the one that serves an NFS export, of a resolved cluster.
resolved::MachineGroup builder_group(const resolved::Cluster& cluster, const model::ImageBuild& image);
resolved::MachineGroup nfs_server_group(const resolved::Cluster& cluster, const model::StorageResource& storage);

}  // namespace hostler
