#include "providers/gce/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/crypto.h"
#include "base/text.h"
#include "providers/gce/marks.h"
#include "spec/cloud_names.h"
#include "spec/names.h"

namespace hostler::gce {
namespace {

bool is_one_of(const resolved::MachineGroup& group, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return group.machine_type().starts_with(prefix); });
}

// A4X runs only as part of an NVLink domain.
std::string topology_of(const resolved::MachineGroup& group) {
  const std::string& stated = group.cloud().accelerator_topology();
  return stated.empty() && is_one_of(group, {"a4x-"}) ? "1x72" : stated;
}

Json group_policy(const resolved::MachineGroup& group) {
  const std::string topology = topology_of(group);
  return {{"groupPlacementPolicy",
           {{"collocation", "COLLOCATED"},
            {"gpuTopology", if_set(topology)},
            {"maxDistance", topology.empty() ? if_set(group.cloud().placement().max_distance()) : Json()}}}};
}

Json workload_policy(const resolved::MachineGroup& group) {
  constexpr std::array kDistances{"", "SUBBLOCK", "BLOCK", "CLUSTER"};
  const std::string topology = topology_of(group);
  const std::string distance = kDistances.at(std::clamp(group.cloud().placement().max_distance(), 0, 3));
  return {{"workloadPolicy",
           {{"type", "HIGH_THROUGHPUT"},
            {"acceleratorTopology", if_set(topology)},
            {"maxTopologyDistance", topology.empty() ? if_set(distance) : Json()}}}};
}

}  // namespace

ReservationTerms ReservationTerms::of(const Json& reservation) {
  ReservationTerms terms{.dense = reservation["deploymentType"].text() == "DENSE"};
  terms.binds = terms.dense || reservation["reservationMode"].text() == "CALENDAR";
  for (const auto& [key, link] : reservation["resourcePolicies"].members()) terms.policy = last_name(link.text());
  return terms;
}

bool made_by_group(const resolved::MachineGroup& group, const resolved::Offer& offer) {
  return offer.provisioning_model() == resolved::FLEX_START && !group.cloud().placement().flex_start_by_bulk_insert();
}

int policy_size(const resolved::MachineGroup& group) {
  if (const std::string topology = topology_of(group); !topology.empty()) {
    int64_t gpus = 1;
    for (const std::string& factor : split(topology, 'x')) {
      gpus = std::min<int64_t>(gpus * std::clamp<int64_t>(parse_int(factor).value_or(1), 1, INT16_MAX), INT16_MAX);
    }
    return std::max(1, static_cast<int>(gpus) / std::max(1, group.shape().gpu_count()));
  }
  switch (group.cloud().placement().max_distance()) {
    case 1:
      return 22;
    case 2:
      return is_one_of(group, {"a3-"}) ? 256 : 150;
    default:
      return 1500;
  }
}

std::optional<Json> policy_for(const resolved::Cluster& cluster, const resolved::MachineGroup& group,
                               const resolved::Offer& offer, const ReservationTerms& terms, int index) {
  const bool wanted = !topology_of(group).empty() ||
                      (group.cloud().placement().compact() && group.static_count() + group.dynamic_count() > 1);
  if (!wanted || is_one_of(group, {"e2-", "n1-", "t2d-", "t2a-", "m1-", "m2-", "m3-"})) return std::nullopt;
  if (!offer.reservation().empty() && (!terms.dense || !terms.policy.empty())) return std::nullopt;
  const bool by_group = made_by_group(group, offer);
  if (by_group && !is_one_of(group, {"a3-ultra", "a4-", "a4x-", "h4d-"})) return std::nullopt;

  Json body = by_group ? workload_policy(group) : group_policy(group);
  // A policy cannot be changed, and its machines are in one place.
  const std::string revision = fingerprint(body.dump() + cluster.uid() + offer.zone() + offer.reservation());
  body.at("name") = cloud_name(cluster.name(),
                               fmt::format("{}-{}-{}", group.id(), revision.substr(0, 6), index / policy_size(group)));
  body.at("description") = Mark::of(cluster).description();
  return body;
}

}  // namespace hostler::gce
