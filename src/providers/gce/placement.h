#pragma once

#include <optional>
#include <string>

#include "proto/resolved.pb.h"
#include "providers/gce/json.h"

// Which placement policy a node goes under. Pure.
namespace hostler::gce {

// What a reservation asks of the machines that use it.
struct ReservationTerms {
  bool dense = false;
  // Machines must have the provisioning model RESERVATION_BOUND.
  bool binds = false;
  // The name of its own placement policy.
  std::string policy;

  static ReservationTerms of(const Json& reservation);
};

// Flex-start goes through an instance group unless the file asks for the older way.
bool made_by_group(const resolved::MachineGroup& group, const resolved::Offer& offer);

// The most machines under one of a group's policies.
int policy_size(const resolved::MachineGroup& group);

// The body for resourcePolicies.insert of the policy that neighbours share, for the node with this index. Absent where
// hostler makes none: then the reservation's own, if it has one, is the one to use.
std::optional<Json> policy_for(const resolved::Cluster& cluster, const resolved::MachineGroup& group,
                               const resolved::Offer& offer, const ReservationTerms& terms, int index);

}  // namespace hostler::gce
