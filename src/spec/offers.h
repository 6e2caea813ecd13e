#pragma once

#include <string>

#include "base/text.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

// The ways to get a group's machines: the file's `capacity` list, or else the compute resource's own way.
namespace hostler {

inline constexpr int kShortestFlexStart = 600;
inline constexpr int kLongestFlexStart = 7 * 86400;

// Gives the groups of a cluster their offers, and returns notes on them. On gce every group gets one. Elsewhere a node
// set gets some only if it has a list, or a reservation with a count.
Strings resolve_offers(const model::Cluster& spec, resolved::Cluster& cluster);

// The key of local.reservations that describes a reservation, or one of its blocks. Empty if none does.
std::string local_reservation_key(const model::Local& local, const std::string& reservation);
// Without its block and sub-block.
std::string whole_reservation(const std::string& reservation);

// "Spot in us-central1-a", "reservation big in us-central1-a".
std::string offer_name(const resolved::Offer& offer);
// For people. A group's future reservation takes the place of its offer's way.
std::string offer_title(const resolved::MachineGroup& group, const resolved::Offer& offer);
// All of a group's offers with their terms, for a plan.
std::string describe_offers(const resolved::MachineGroup& group);
// The first offer with the terms that are fixed when a machine is made. Empty if there is none.
std::string first_choice(const resolved::MachineGroup& group);
bool has_flex_start(const resolved::MachineGroup& group);

}  // namespace hostler
