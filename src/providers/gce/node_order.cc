#include "providers/gce/node_order.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "providers/gce/boot_script.h"
#include "providers/gce/bulk_insert.h"
#include "providers/gce/placement.h"
#include "spec/cloud_names.h"
#include "spec/machines.h"
#include "spec/names.h"
#include "spec/offers.h"

namespace hostler::gce {
namespace {

const resolved::MachineGroup& group_of(const resolved::Cluster& cluster, const rpc::MachineRequest& request) {
  if (request.role() == rpc::LOGIN) return cluster.login();
  const auto set = std::ranges::find(cluster.node_sets(), request.group(), &resolved::MachineGroup::id);
  if (set == cluster.node_sets().end()) throw Error(ErrorKind::kTransient, "an update has removed its node set");
  return *set;
}

// Login nodes are numbered from 1.
int index_of(const rpc::MachineRequest& request) {
  const int64_t number = parse_int(request.name().substr(request.name().rfind('-') + 1)).value_or(0);
  return static_cast<int>(request.role() == rpc::LOGIN ? number - 1 : number);
}

// Of a future reservation that has no machines now.
std::string standing_of(const Json& future) {
  const std::string status = lower(future["status"]["procurementStatus"].text());
  const std::string& start = future["timeWindow"]["startTime"].text();
  if (status == "fulfilled") return "has ended, or its reservation was deleted";
  if (status == "cancelled" || status == "declined") return "was " + status;
  if (status.starts_with("failed")) return "could not be fulfilled";
  if (status == "drafting" || status == "pending_approval") return "is not approved yet, and would begin at " + start;
  return "begins at " + start;
}

// A future reservation is used through the reservation that it makes when its time comes.
resolved::Offer offer_of(Client& client, const resolved::Cluster& cluster, const resolved::MachineGroup& group,
                         resolved::Offer offer) {
  const std::string& future = group.cloud().placement().future_reservation();
  if (future.empty()) return offer;
  const std::string owner = path_part(future, "projects");
  const Json found = client.get(Api::kCompute, zonal_path(owner.empty() ? cluster.project() : owner, offer.zone(),
                                                          "futureReservations", last_name(future)));
  const std::string made = resource_path(found["status"]["autoCreatedReservations"].item(0).text());
  if (made.empty() || !client.find(Api::kCompute, made))
    throw Error(ErrorKind::kWrongState, fmt::format("future reservation {} {}", last_name(future), standing_of(found)));
  offer.set_provisioning_model(resolved::RESERVATION_BOUND);
  offer.set_reservation(made);
  return offer;
}

ReservationTerms terms_of(Client& client, const resolved::Offer& offer) {
  if (offer.reservation().empty()) return {};
  return ReservationTerms::of(client.get(Api::kComputeBeta, whole_reservation(offer.reservation())));
}

// Machines that one request can bring.
struct Lot {
  std::optional<Json> policy;
  std::vector<const rpc::MachineRequest*> requests;

  Strings names() const {
    Strings all;
    for (const rpc::MachineRequest* request : requests) all.push_back(request->name());
    return all;
  }
};

std::vector<Lot> lots_of(const InstanceRecipe& recipe, const ReservationTerms& terms,
                         const std::vector<rpc::MachineRequest>& requests) {
  const bool by_group = made_by_group(recipe.group, recipe.offer);
  const size_t most = by_group ? kMostInGroup : made_one_by_one(recipe.group) ? 1 : kMostInBulk;
  const bool placed = policy_for(recipe.cluster, recipe.group, recipe.offer, terms, 0).has_value();
  const int neighbours = placed ? policy_size(recipe.group) : INT_MAX;
  std::map<int, std::vector<const rpc::MachineRequest*>> by_policy;
  for (const rpc::MachineRequest& request : requests) by_policy[index_of(request) / neighbours].push_back(&request);
  std::vector<Lot> lots;
  for (const auto& [number, members] : by_policy) {
    for (size_t i = 0; i < members.size(); ++i) {
      if (i % most == 0)
        lots.push_back({policy_for(recipe.cluster, recipe.group, recipe.offer, terms, number * neighbours)});
      lots.back().requests.push_back(members[i]);
    }
  }
  return lots;
}

Failures order_lot(NodePool& pool, InstanceRecipe recipe, const Lot& lot) {
  const std::string& project = recipe.cluster.project();
  const std::string& zone = recipe.offer.zone();
  const Strings names = lot.names();
  SharedResources::Lease lease;
  if (lot.policy) {
    lease = pool.shared().ensure(regional_path(project, region_of(zone), "resourcePolicies"), *lot.policy);
    recipe.policy = (*lot.policy)["name"].text();
  }
  if (made_by_group(recipe.group, recipe.offer)) {
    pool.flex_start().request(recipe, names);
    return {};
  }
  BulkOutcome outcome;
  if (made_one_by_one(recipe.group)) {
    pool.client().change({.api = Api::kComputeBeta,
                          .path = zonal_path(project, zone, "instances"),
                          .body = instance_body(recipe, names.front(), zone, index_of(*lot.requests.front()))});
    outcome.made[names.front()] = zone;
  } else {
    outcome = bulk_insert(pool.client(), recipe, names);
  }
  for (const auto& [name, place] : outcome.made) {
    pool.roster().note_made({.name = name, .zone = place, .status = "STAGING", .policy = recipe.policy},
                            unix_seconds());
  }
  return std::move(outcome.failures);
}

// One name that is taken fails a whole request. It may be that of a machine whose reply was lost, or a stranger's.
void sort_out_taken_names(NodePool& pool, const std::string& zone, Failures& failures) {
  Strings names;
  for (const auto& [name, error] : failures) {
    if (error.kind() == ErrorKind::kAlreadyExists) names.push_back(name);
  }
  for (const std::string& name : names) pool.roster().doubt(name);
  pool.settle_doubts(names);
  std::mutex mutex;
  in_parallel(names.size(), [&](size_t i) {
    const bool ours = pool.roster().find(names[i]).has_value();
    const std::optional<Json> there =
        ours ? std::nullopt : pool.client().find(Api::kCompute, pool.path_of({names[i], zone}));
    const std::scoped_lock lock(mutex);
    Error& error = failures.at(names[i]);
    if (there) {
      error = Error(ErrorKind::kFailed,
                    fmt::format("{} has another instance of its name, which is not this cluster's", zone));
    } else if (ours || names.size() > 1) {
      error = Error(ErrorKind::kTransient, error.what());
    }
  });
}

}  // namespace

Failures order_nodes(NodePool& pool, const resolved::Cluster& cluster, const std::vector<rpc::MachineRequest>& requests,
                     const std::string& link_public_key) {
  const rpc::MachineRequest& first = requests.front();
  const resolved::MachineGroup& group = group_of(cluster, first);
  const resolved::Offer offer = offer_of(pool.client(), cluster, group, first.offer());
  const ReservationTerms terms = terms_of(pool.client(), offer);
  const InstanceRecipe recipe{
      .cluster = cluster,
      .group = group,
      .role = first.role() == rpc::LOGIN ? "login" : "compute",
      .startup_script = boot_script(cluster, group, first.role(), link_public_key),
      .offer = offer,
      .bound_to_reservation = terms.binds,
      .policy = terms.policy,
      .controller_address = pool.roster().find(controller_name(cluster)).value_or(Instance()).address};

  const std::vector<Lot> lots = lots_of(recipe, terms, requests);
  std::vector<Failures> of_lots(lots.size());
  in_parallel(lots.size(), [&](size_t i) {
    note_failure(of_lots[i], lots[i].names(), [&] { of_lots[i] = order_lot(pool, recipe, lots[i]); });
  });
  Failures failures;
  for (Failures& of_lot : of_lots) failures.merge(of_lot);
  for (auto& [name, error] : failures) {
    // A reservation that is full is reported as a bad value.
    if (std::string_view(error.what()).find("does not have available resources") != std::string_view::npos) {
      error = Error(ErrorKind::kNoCapacity, error.what());
    }
  }
  sort_out_taken_names(pool, offer.zone(), failures);
  return failures;
}

}  // namespace hostler::gce
