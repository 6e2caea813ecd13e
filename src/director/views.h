#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/api.pb.h"
#include "proto/director.pb.h"
#include "providers/provider.h"

// Turns what is stored and what the steward reports into what the API shows.
namespace hostler::director {

// `status` is absent where the steward does not answer.
api::Cluster cluster_summary(const stored::Cluster& cluster, const api::Operation& last,
                             const std::optional<rpc::ClusterStatus>& status);
void add_details(const stored::Cluster& cluster, Provider& provider, api::Cluster& view);

std::vector<rpc::Event> operation_events(const std::vector<api::Operation>& operations);
void add_cluster_findings(const std::string& name, const rpc::ClusterStatus& status, api::FindingList& list);

}  // namespace hostler::director
