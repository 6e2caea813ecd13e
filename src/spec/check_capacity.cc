#include <fmt/core.h>

#include <regex>

#include "spec/checker.h"
#include "spec/cloud_names.h"
#include "spec/compute.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/offers.h"

namespace hostler {
namespace {

using model::Capacity;

constexpr int kMostWays = 16;

bool is_reservation_name(const std::string& name) {
  static const std::regex form(
      "((projects/[^/]+/)?(zones/[^/]+/)?reservations/)?[^/]+(/reservationBlocks/[^/]+(/reservationSubBlocks/[^/"
      "]+)?)?");
  constexpr size_t kLongest = 400;
  return name.size() <= kLongest && std::regex_match(name, form);
}

// Their RDMA networks are made for one zone.
bool has_zonal_networks(const std::string& machine_type) {
  return machine_type.starts_with("h4d-") || machine_type.starts_with("a3-ultra") || machine_type.starts_with("a4");
}

class ListChecker {
 public:
  ListChecker(const model::Cluster& spec, const model::SlurmNodeSet& node_set, Checker& check)
      : spec_(spec), node_set_(node_set), check_(check) {
    const auto resource = spec.compute_resources().find(node_set.compute_id());
    if (resource != spec.compute_resources().end()) compute_ = compute_of(spec, resource->second);
    own_zone_ = compute_.zone.empty() ? spec.zone() : compute_.zone;
  }

  void check_list(const std::string& path) {
    if (node_set_.capacity_size() > kMostWays) {
      return check_.fault(path,
                          fmt::format("has {} entries, and the most is {}", node_set_.capacity_size(), kMostWays));
    }
    if (!node_set_.placement().zones().empty() || !node_set_.placement().future_reservation().empty()) {
      check_.fault(path, "cannot be given together with placement.zones or placement.futureReservation");
    }
    int64_t room = 0;
    for (int i = 0; i < node_set_.capacity_size(); ++i) {
      const Capacity& way = node_set_.capacity(i);
      check_terms(element(path, i), way);
      check_place(element(path, i), way);
      room += way.max_nodes() > 0 ? way.max_nodes() : INT32_MAX;
    }
    if (room < node_set_.static_node_count()) {
      check_.fault(path, fmt::format("allows {} in all, and staticNodeCount is {}; raise or remove a maxNodes",
                                     counted(room, "node"), node_set_.static_node_count()));
    }
  }

 private:
  static Capacity::ProvisioningModel model_of(const Capacity& way) {
    if (way.provisioning_model() != Capacity::PROVISIONING_MODEL_UNSPECIFIED) return way.provisioning_model();
    return way.reservation().empty() ? Capacity::ON_DEMAND : Capacity::RESERVATION_BOUND;
  }

  void check_terms(const std::string& path, const Capacity& way) {
    const auto only_with = [&](const char* key, bool given, Capacity::ProvisioningModel needed) {
      if (!given || model_of(way) == needed) return;
      check_.fault(path + key, fmt::format("goes with provisioningModel {}, and this entry's is {}",
                                           Capacity::ProvisioningModel_Name(needed),
                                           Capacity::ProvisioningModel_Name(model_of(way))));
    };
    only_with(".reservation", !way.reservation().empty(), Capacity::RESERVATION_BOUND);
    only_with(".terminationAction", way.termination_action() != 0, Capacity::SPOT);
    only_with(".maxDuration", way.has_max_duration(), Capacity::FLEX_START);
    if (model_of(way) == Capacity::RESERVATION_BOUND) check_reservation(path + ".reservation", way.reservation());
    if (model_of(way) == Capacity::FLEX_START && check_.required(path + ".maxDuration", way.has_max_duration())) {
      check_.duration(path + ".maxDuration", way.max_duration(), kShortestFlexStart, kLongestFlexStart);
    }
    if (way.has_max_nodes()) check_.in_range(path + ".maxNodes", way.max_nodes(), 1, INT64_MAX);
  }

  void check_reservation(const std::string& path, const std::string& name) {
    check_.resource_name(path, name);
    if (!name.empty() && !is_reservation_name(name)) {
      check_.fault(path,
                   "must be [projects/P/zones/Z/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]");
    }
    const std::string key = local_reservation_key(spec_.local(), name);
    const std::string type = key.empty() ? "" : bare_machine_type(spec_.local().reservations().at(key).machine_type());
    if (!type.empty() && !compute_.machine_type.empty() && type != bare_machine_type(compute_.machine_type)) {
      check_.fault(path, fmt::format("holds {} machines, says local.reservations, and the node set's are {}", type,
                                     bare_machine_type(compute_.machine_type)));
    }
  }

  void check_place(const std::string& path, const Capacity& way) {
    const std::string reserved_zone(zone_in(way.reservation()));
    const std::string stated(last_name(lower(way.zone())));
    const std::string zone = !stated.empty() ? stated : !reserved_zone.empty() ? reserved_zone : own_zone_;
    const std::string at = path + (stated.empty() && !reserved_zone.empty() ? ".reservation" : ".zone");
    if (first_zone_.empty()) first_zone_ = zone;
    const bool in_cloud = lower(spec_.provider()) == kGceProvider;
    if (!stated.empty() && (!is_label(stated) || region_of(stated).empty())) {
      check_.fault(at, fmt::format("{} is not a zone, such as us-central1-a", quote(way.zone())));
    } else if (!reserved_zone.empty() && zone != reserved_zone) {
      check_.fault(at, fmt::format("is not the zone in the reservation's name, {}", reserved_zone));
    } else if (const std::string& home = own_zone_.empty() ? first_zone_ : own_zone_;
               in_cloud && !zone.empty() && region_of(zone) != region_of(last_name(home))) {
      check_.fault(at, fmt::format("{} is outside {}, the region of the node set's subnetwork", zone,
                                   region_of(last_name(home))));
    } else if (in_cloud && zone != first_zone_ && has_zonal_networks(bare_machine_type(compute_.machine_type))) {
      check_.fault(at,
                   fmt::format("must be {}, for the RDMA network of {} machines serves one zone; give {} a node set "
                               "of its own",
                               first_zone_, bare_machine_type(compute_.machine_type), zone));
    }
    const std::string own_name = way.reservation().substr(0, whole_reservation(way.reservation()).size());
    const std::string identity = fmt::format("{} {} {}{}", static_cast<int>(model_of(way)), zone, last_name(own_name),
                                             way.reservation().substr(own_name.size()));
    if (!seen_.insert(identity).second) check_.fault(path, "repeats an earlier entry; remove it, or name another zone");
  }

  const model::Cluster& spec_;
  const model::SlurmNodeSet& node_set_;
  Checker& check_;
  Compute compute_;
  std::string own_zone_;
  std::string first_zone_;
  Ids seen_;
};

}  // namespace

void check_capacity_lists(const model::Cluster& spec, Checker& check) {
  const auto& node_sets = spec.orchestrator().slurm().node_sets();
  for (int i = 0; i < node_sets.size(); ++i) {
    if (node_sets[i].capacity().empty()) continue;
    const std::string path = element("orchestrator.slurm.nodeSets", i) + ".capacity";
    if (node_sets[i].hosts().empty()) {
      ListChecker(spec, node_sets[i], check).check_list(path);
    } else {
      check.fault(path, "lists ways to buy machines, and this node set's hosts exist already; remove it");
    }
  }
}

}  // namespace hostler
