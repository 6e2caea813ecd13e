#include "spec/offers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/time.h"
#include "spec/cloud_names.h"
#include "spec/defaults.h"
#include "spec/names.h"

namespace hostler {
namespace {

using resolved::Offer;

// [projects/P/[zones/Z/]reservations/]NAME[/BLOCKS] with all its parts.
std::string full_reservation(const std::string& given, const std::string& project, const std::string& zone) {
  constexpr std::string_view kCollection = "reservations/";
  const size_t start = ("/" + given).find(fmt::format("/{}", kCollection));
  const std::string owner = path_part(given, "projects");
  return zonal_path(owner.empty() ? project : owner, zone, "reservations",
                    start == std::string::npos ? given : given.substr(start + kCollection.size()));
}

// The compute resource's own way, as an entry of the list.
model::Capacity own_way(const model::ComputeResourceConfig& config) {
  model::Capacity way;
  if (config.has_new_spot_instances()) {
    way.set_provisioning_model(model::Capacity::SPOT);
    way.set_termination_action(config.new_spot_instances().termination_action());
  } else if (config.has_new_flex_start_instances()) {
    way.set_provisioning_model(model::Capacity::FLEX_START);
    *way.mutable_max_duration() = config.new_flex_start_instances().max_duration();
  } else if (config.has_new_reserved_instances()) {
    const model::NewReservedInstancesConfig& reserved = config.new_reserved_instances();
    way.set_reservation(!reserved.reservation_sub_block().empty() ? reserved.reservation_sub_block()
                        : !reserved.reservation_block().empty()   ? reserved.reservation_block()
                                                                  : reserved.reservation());
  }
  return way;
}

Offer make_offer(const model::Capacity& way, const std::string& default_zone, const model::Cluster& spec,
                 const resolved::Cluster& cluster) {
  Offer offer;
  const std::string own_zone = way.zone().empty() ? std::string(zone_in(way.reservation())) : lower(way.zone());
  offer.set_zone(own_zone.empty() ? default_zone : std::string(last_name(own_zone)));
  offer.set_provisioning_model(!way.reservation().empty()                                ? resolved::RESERVATION_BOUND
                               : way.provisioning_model() == model::Capacity::SPOT       ? resolved::SPOT
                               : way.provisioning_model() == model::Capacity::FLEX_START ? resolved::FLEX_START
                                                                                         : resolved::ON_DEMAND);
  offer.set_delete_when_preempted(way.termination_action() == model::NewSpotInstancesConfig::DELETE);
  offer.set_max_run_seconds(way.max_duration().seconds());
  if (way.has_max_nodes()) offer.set_max_nodes(way.max_nodes());
  if (way.reservation().empty()) return offer;
  offer.set_reservation(
      full_reservation(way.reservation(), cluster.project().empty() ? "local" : cluster.project(), offer.zone()));
  const std::string key = local_reservation_key(spec.local(), way.reservation());
  if (cluster.provider() == kLocalProvider && !key.empty()) {
    offer.set_reserved_count(spec.local().reservations().at(key).count());
  }
  return offer;
}

void note_list(const resolved::MachineGroup& group, Strings& notes) {
  int64_t room = 0;
  for (const Offer& offer : group.offers()) {
    room += offer.has_max_nodes() ? offer.max_nodes() : INT32_MAX;
    if (offer.provisioning_model() == resolved::FLEX_START && !offer.has_max_nodes() &&
        &offer != &*group.offers().rbegin()) {
      notes.push_back(
          fmt::format("a request for Flex-start waits in Google's queue, so node set {} seldom gets to the ways after "
                      "it; put it last, or give it maxNodes",
                      group.id()));
    }
  }
  if (const int size = group.static_count() + group.dynamic_count(); room < size) {
    notes.push_back(
        fmt::format("the caps of node set {} let only {} of its {} nodes run at once", group.id(), room, size));
  }
}

void resolve_node_set(const model::Cluster& spec, const model::SlurmNodeSet& given, const resolved::Cluster& cluster,
                      resolved::MachineGroup& group, Strings& notes) {
  const auto compute = spec.compute_resources().find(given.compute_id());
  if (compute == spec.compute_resources().end()) return;
  const Offer own = make_offer(own_way(compute->second.config()), group.zone(), spec, cluster);
  for (const model::Capacity& way : given.capacity()) *group.add_offers() = make_offer(way, own.zone(), spec, cluster);
  if (!group.offers().empty()) {
    const auto is_own = [&](const Offer& offer) { return offer_name(offer) == offer_name(own); };
    if (own.provisioning_model() != resolved::ON_DEMAND && std::ranges::none_of(group.offers(), is_own)) {
      notes.push_back(
          fmt::format("node set {} does not use {}, which its capacity list lacks", group.id(), offer_name(own)));
    }
    group.set_provisioning_model(group.offers(0).provisioning_model());
    group.set_zone(group.offers(0).zone());
    group.set_reservation(whole_reservation(group.offers(0).reservation()));
    note_list(group, notes);
  } else if (cluster.provider() == kGceProvider || own.reserved_count() > 0) {
    *group.add_offers() = own;
  }
  group.set_renew_flex_start(given.renew_flex_start() && has_flex_start(group) && group.static_count() > 0);
  if (given.renew_flex_start() && !group.renew_flex_start()) {
    notes.push_back(
        fmt::format("renewFlexStart has no effect on node set {}, which has no static nodes that expire", group.id()));
  }
}

}  // namespace

Strings resolve_offers(const model::Cluster& spec, resolved::Cluster& cluster) {
  Strings notes;
  const auto& node_sets = spec.orchestrator().slurm().node_sets();
  for (int i = 0; i < node_sets.size(); ++i) {
    resolve_node_set(spec, node_sets[i], cluster, *cluster.mutable_node_sets(i), notes);
  }
  if (cluster.provider() != kGceProvider) return notes;
  for (resolved::MachineGroup* group : {cluster.mutable_controller(), cluster.mutable_login()}) {
    *group->add_offers() = make_offer({}, group->zone(), spec, cluster);
  }
  return notes;
}

std::string whole_reservation(const std::string& reservation) {
  return reservation.substr(0, reservation.find("/reservationBlocks/"));
}

std::string local_reservation_key(const model::Local& local, const std::string& reservation) {
  const std::string whole = whole_reservation(reservation);
  for (const std::string& key : {whole, std::string(last_name(whole))}) {
    if (local.reservations().contains(key)) return key;
  }
  return {};
}

std::string offer_name(const Offer& offer) {
  std::string way = offer.provisioning_model() == resolved::SPOT         ? "Spot"
                    : offer.provisioning_model() == resolved::FLEX_START ? "Flex-start"
                                                                         : "on demand";
  if (!offer.reservation().empty()) {
    way = "reservation " + path_part(offer.reservation(), "reservations");
    for (const char* part : {"reservationBlocks", "reservationSubBlocks"}) {
      if (const std::string name = path_part(offer.reservation(), part); !name.empty()) way += "/" + name;
    }
  }
  return fmt::format("{} in {}", way, offer.zone());
}

std::string offer_title(const resolved::MachineGroup& group, const Offer& offer) {
  const std::string& future = group.cloud().placement().future_reservation();
  return future.empty() ? offer_name(offer)
                        : fmt::format("future reservation {} in {}", last_name(future), offer.zone());
}

std::string describe_offers(const resolved::MachineGroup& group) {
  Strings ways;
  for (const Offer& offer : group.offers()) {
    Strings terms;
    if (offer.has_max_nodes()) terms.push_back("at most " + counted(offer.max_nodes(), "node"));
    if (offer.reserved_count() > 0) terms.push_back(fmt::format("holds {}", offer.reserved_count()));
    if (offer.delete_when_preempted()) terms.emplace_back("deleted when preempted");
    if (offer.max_run_seconds() > 0) terms.push_back("for " + format_duration(offer.max_run_seconds()));
    if (offer.max_run_seconds() > 0 && group.renew_flex_start()) terms.emplace_back("bought again without end");
    ways.push_back(offer_title(group, offer) + (terms.empty() ? "" : " (" + join(terms, ", ") + ")"));
  }
  return join(ways, ", then ");
}

std::string first_choice(const resolved::MachineGroup& group) {
  if (group.offers().empty()) return {};
  return offer_name(group.offers(0)) + (group.offers(0).delete_when_preempted() ? ", deleted when preempted" : "");
}

bool has_flex_start(const resolved::MachineGroup& group) {
  return std::ranges::count(group.offers(), resolved::FLEX_START, &Offer::provisioning_model) > 0;
}

}  // namespace hostler
