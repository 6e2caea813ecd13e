#pragma once

#include "base/error.h"
#include "proto/api.pb.h"

// What a deploy would do, in Slurm's terms. Pure.
namespace hostler::director {

// Whether the two need different generations.
bool differs(const resolved::Cluster& before, const resolved::Cluster& after);

// These throw kInvalid for a change to what is fixed when a cluster is made.
void require_same_provider(const resolved::Cluster& before, const resolved::Cluster& after);
void require_changeable(const resolved::Cluster& before, const resolved::Cluster& after);

// `before` is null for a new cluster.
api::Plan make_plan(const resolved::Cluster* before, const resolved::Cluster& after, const rpc::JobList& jobs);

// Names the state of a cluster that a plan or an edit starts from.
std::string base_of(const resolved::Cluster& cluster, const google::protobuf::Timestamp& update_time);

// For a plan that deletes data without leave.
Error data_loss_error(const api::Plan& plan);

// Throws if deleting the cluster would delete storage that is protected.
void require_deletable(const resolved::Cluster& cluster);

}  // namespace hostler::director
