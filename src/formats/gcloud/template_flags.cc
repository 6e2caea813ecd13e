#include "formats/gcloud/template_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "formats/gcloud/shorthand.h"
#include "spec/machine_types.h"
#include "spec/names.h"

namespace hostler::gcloud {
namespace {

// In the order of kComputeFlags.
constexpr std::array<resolved::ProvisioningModel, 4> kPurchaseOfFlag{resolved::FLEX_START, resolved::RESERVATION_BOUND,
                                                                     resolved::SPOT, resolved::ON_DEMAND};

struct GivenCompute {
  FlagItem item;
  resolved::ProvisioningModel purchase;
  int field_number;
};

class TemplateFiller {
 public:
  TemplateFiller(const Template& chosen, const ClusterRef& scope, GivenFlags& flags, Draft& draft)
      : chosen_(chosen),
        name_(scope.name),
        flags_(flags),
        draft_(draft),
        computes_(given_computes()),
        zone_(first_zone(scope.location)) {}

  Strings fill() {
    Strings node_sets;
    for (size_t i = 0; i < computes_.size(); ++i) {
      const std::string number = computes_.size() == 1 ? "" : std::to_string(i);
      const std::string id = add_own_compute(computes_[i], number);
      node_sets.push_back(
          fmt::format("id={}{},computeId=\"{}\",{}={}", node_set_id(), number, id,
                      computes_[i].purchase == resolved::FLEX_START ? "maxDynamicNodeCount" : "staticNodeCount",
                      i == 0 ? chosen_.nodes : 1));
    }
    flags_.values.emplace("--slurm-node-sets", node_sets);
    if (!flags_.has("--network")) give("--create-network", fmt::format("name={}-net", name_));
    give("--slurm-login-node", "");
    give_storage();
    give_partition();
    return notes_;
  }

  const std::string& zone() const { return zone_; }

 private:
  std::vector<GivenCompute> given_computes() const {
    std::vector<GivenCompute> computes;
    for (size_t i = 0; i < kComputeFlags.size(); ++i) {
      for (FlagItem& item : draft_.items(kComputeFlags.at(i).create)) {
        computes.push_back({std::move(item), kPurchaseOfFlag.at(i), kComputeFlags.at(i).field_number});
      }
    }
    // The first gets the template's count of nodes.
    std::ranges::stable_partition(computes,
                                  [&](const GivenCompute& given) { return given.purchase == chosen_.purchase; });
    if (!computes.empty()) return computes;
    const ResourceFlags& own =
        kComputeFlags.at(std::ranges::find(kPurchaseOfFlag, chosen_.purchase) - kPurchaseOfFlag.begin());
    return {{FlagItem(text_node(""), own.create), chosen_.purchase, own.field_number}};
  }

  std::string first_zone(const std::string& location) const {
    std::vector<FlagItem> items = draft_.items("--slurm-login-node");
    for (const GivenCompute& given : computes_ | std::views::reverse) items.insert(items.begin(), given.item);
    for (const FlagItem& item : items) {
      const std::string zone = zone_of(item);
      if (zone.empty()) continue;
      if (region_of(zone).empty()) refuse(item.label(), quote(zone) + " is not a zone, such as us-central1-b");
      if (!location.empty() && region_of(zone) != location) {
        refuse(item.label(), fmt::format("the zone {} is not in the cluster's region, {}", zone, location));
      }
      return zone;
    }
    return (location.empty() ? location_of({}) : location) + "-b";
  }

  std::string add_own_compute(GivenCompute& given, const std::string& number) {
    FlagItem& item = given.item;
    item.set_default("id", fmt::format("{}-compute{}", name_, number));
    item.set_default("machineType", chosen_.machine_type);
    if (bare_machine_type(item.text("machineType")) == chosen_.machine_type) {
      labelled(item.label(), [&] { require_purchase(chosen_, given.purchase); });
    }
    if (zone_of(item).empty()) item.set("zone", zone_);
    if (given.purchase == resolved::FLEX_START) item.set_default("maxDuration", kTemplateFlexDuration);
    if (given.purchase == resolved::RESERVATION_BOUND && !item.has("reservation") && !item.has("reservationBlock") &&
        !item.has("reservationSubBlock")) {
      item.set("reservation", name_ + "-reservation");
      notes_.push_back(
          fmt::format("no reservation is given, so {}-reservation stands for one. In the cloud it takes "
                      "--reserved-instances=reservation=zones/ZONE/reservations/NAME",
                      name_));
    }
    return add_compute(draft_, std::move(item), given.field_number);
  }

  // A host's name holds both the cluster's and this, and must stay a label.
  std::string node_set_id() const {
    constexpr size_t kLongestDoubled = 26;
    return name_.size() <= kLongestDoubled ? name_ + "ns" : "ns";
  }

  void give(const std::string& flag, std::string value) { flags_.values.emplace(flag, Strings{std::move(value)}); }

  // An NFS export comes on top of the template's storage, and any other storage replaces it.
  void give_storage() {
    constexpr size_t kLongestStem = 6;
    const auto replaces = [&](const ResourceFlags& kind) {
      return flags_.has(kind.create) && kind.field_number != model::StorageResourceConfig::kExistingNfsFieldNumber;
    };
    if (std::ranges::any_of(kStorageFlags, replaces)) return;
    give("--create-lustres",
         fmt::format("id={0}-scratch-disk,name=locations/{1}/instances/{0}-lustre,filesystem={2}fs,capacityGb={3},"
                     "perUnitStorageThroughput={4}",
                     name_, zone_, replace_all(name_, "-", "").substr(0, kLongestStem), chosen_.lustre_gib,
                     chosen_.lustre_throughput));
    if (chosen_.filestore_gib == 0) return;
    give("--create-filestores",
         fmt::format("id={0}-filestore-disk,name=locations/{1}/instances/{0}-filestore,tier=ZONAL,fileshare=nfsshare,"
                     "capacityGb={2}",
                     name_, zone_, chosen_.filestore_gib));
  }

  void give_partition() {
    Strings ids;
    for (const FlagItem& item : draft_.items("--slurm-node-sets")) ids.push_back('"' + item.text("id") + '"');
    give("--slurm-partitions", fmt::format("id={}partition,nodeSetIds=[{}]", name_, join(ids, ",")));
    const std::vector<FlagItem> partitions = draft_.items("--slurm-partitions");
    if (!partitions.empty()) give("--slurm-default-partition", partitions.front().text("id"));
  }

  const Template& chosen_;
  const std::string& name_;
  GivenFlags& flags_;
  Draft& draft_;
  std::vector<GivenCompute> computes_;
  std::string zone_;
  Strings notes_;
};

}  // namespace

const Template* chosen_template(const GivenFlags& flags) {
  const std::string flag = "--reference-architecture";
  if (!flags.has(flag)) return flags.has("--quickstart-cluster") ? &template_named(kQuickstart) : nullptr;
  if (flags.has("--quickstart-cluster")) refuse(flag, "cannot be given together with --quickstart-cluster");
  return labelled(flag, [&] { return &template_named(flags.text(flag)); });
}

Strings apply_template(const Template& chosen, const ClusterRef& scope, GivenFlags& flags, Draft& draft) {
  TemplateFiller filler(chosen, scope, flags, draft);
  model::SlurmLoginNodes& login = *draft.slurm().mutable_login_nodes();
  login.set_machine_type(kTemplateLoginType);
  login.set_zone(filler.zone());
  return filler.fill();
}

}  // namespace hostler::gcloud
