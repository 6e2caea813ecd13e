#pragma once

#include "director/store.h"
#include "formats/google/versions.h"
#include "proto/google_api.pb.h"

// Turns what the director has into Google's resources.
namespace hostler::api {

// The spec as given, with its full name and the output-only fields.
model::Cluster google_cluster(const director::Record& record);

// The compute nodes and the login nodes. Google's users do not see the controller.
std::vector<google_api::Node> google_nodes(const director::Record& record, const NodeList& list);

// Without its steps and response.
google_api::Operation google_operation(const Operation& operation);
// `cluster_body` is the cluster's JSON, or empty if the cluster is gone.
std::string write_operation(const Operation& operation, const std::string& cluster_body, ApiVersion version);

// Google's errors have no place for a hint.
std::string message_with_hint(const Status& status);

}  // namespace hostler::api
