#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "formats/binder.h"
#include "formats/readers.h"
#include "formats/scalars.h"
#include "proto/resolved.pb.h"
#include "spec/names.h"

namespace hostler {
namespace {

namespace pb = google::protobuf;
using ComputeConfig = model::ComputeResourceConfig;

// The short form's provisioningModel, and the field of a compute resource's config that it stands for.
struct Purchase {
  resolved::ProvisioningModel provisioning_model;
  int field_number;

  const pb::FieldDescriptor& field() const { return *ComputeConfig::descriptor()->FindFieldByNumber(field_number); }
  std::string name() const { return resolved::ProvisioningModel_Name(provisioning_model); }
};

constexpr Purchase kOnDemand{resolved::ON_DEMAND, ComputeConfig::kNewOnDemandInstancesFieldNumber};
constexpr Purchase kReserved{resolved::RESERVATION_BOUND, ComputeConfig::kNewReservedInstancesFieldNumber};
constexpr std::array<Purchase, 4> kPurchases{{
    kOnDemand,
    {resolved::SPOT, ComputeConfig::kNewSpotInstancesFieldNumber},
    {resolved::FLEX_START, ComputeConfig::kNewFlexStartInstancesFieldNumber},
    kReserved,
}};

Strings short_form_homes(const std::string& folded) {
  Strings homes = google_form_homes(folded);
  if (folded == "provisioningmodel") homes.emplace_back("nodeSets[]");
  for (std::string& home : homes) {
    if (home.starts_with("computeResources.ID.config.")) home = "nodeSets[]";
    for (const char* level : {"orchestrator.slurm.", "orchestrator.slurm", ".computeInstance"})
      home = replace_all(home, level, "");
  }
  return name_homes(homes);
}

// Empty unless the mapping has a scalar there.
std::string text_of(const Node& mapping, std::string_view key) {
  const Entry* entry = find_entry(mapping, key);
  return entry == nullptr ? "" : std::string(trim(entry->value->text));
}

// The name of the node set's reservation, or of a part of one.
std::string reservation_of(const Node& node_set) {
  for (const char* key : {"reservation", "reservationBlock", "reservationSubBlock"}) {
    if (std::string name = text_of(node_set, key); !name.empty()) return name;
  }
  return {};
}

class ShortFormReader {
 public:
  explicit ShortFormReader(SourceMap& sources) : sources_(sources), binder_(sources, short_form_homes) {}

  model::Cluster read(const Node& root) {
    const Place top{.line = root.line};
    model::SlurmOrchestrator& slurm = *spec_.mutable_orchestrator()->mutable_slurm();
    sources_.record({"orchestrator.slurm", "", root.line});

    // Node sets wait for computeResources, to which they add.
    const Node* node_sets = nullptr;
    Place node_sets_place;
    Keys keys{{"nodeSets", "orchestrator.slurm.nodeSets", [&](const Node& value, const Place& place) {
                 node_sets = &value;
                 node_sets_place = place;
               }}};
    binder_.add_keys(keys, *model::Cluster::descriptor(), "", [&]() -> pb::Message& { return spec_; });
    binder_.add_keys(keys, *model::SlurmOrchestrator::descriptor(), "orchestrator.slurm",
                     [&]() -> pb::Message& { return slurm; });
    std::erase_if(keys, [](const Key& key) { return key.name == "orchestrator"; });
    binder_.bind_mapping(root, keys, top);
    if (node_sets != nullptr) {
      binder_.for_each_item(*node_sets, node_sets_place, [&](const Node& item, const Place& place) {
        read_node_set(item, *slurm.add_node_sets(), place);
      });
    }
    return std::move(spec_);
  }

 private:
  void read_node_set(const Node& node, model::SlurmNodeSet& node_set, const Place& place) {
    Keys keys;
    binder_.add_keys(keys, *model::SlurmNodeSet::descriptor(), place.path, [&]() -> pb::Message& { return node_set; });
    binder_.add_keys(keys, *model::ComputeInstanceSlurmNodeSet::descriptor(), place.path + ".computeInstance",
                     [&]() -> pb::Message& { return *node_set.mutable_compute_instance(); });
    if (node.kind == Node::Kind::kMapping && find_entry(node, "hosts") != nullptr) {
      add_refused_keys(keys, place, [](const Purchase&) {
        return "cannot be given together with hosts, which exist already and whose hardware is discovered";
      });
      return binder_.bind_mapping(node, keys, place);
    }
    if (node.kind != Node::Kind::kMapping || !text_of(node, "computeId").empty()) {
      add_refused_keys(keys, place, [](const Purchase&) {
        return "cannot be given together with computeId, whose compute resource says how the machines are made";
      });
      return binder_.bind_mapping(node, keys, place);
    }

    const std::string compute_id = free_compute_id(node, place);
    const std::optional<Purchase> stated = purchase_of(node, place);
    const Purchase purchase = stated.value_or(kOnDemand);
    ComputeConfig& config = *(*spec_.mutable_compute_resources())[compute_id].mutable_config();
    pb::Message& instances = *ComputeConfig::GetReflection()->MutableMessage(&config, &purchase.field());
    const std::string path = fmt::format("computeResources[{}].config.{}", compute_id, purchase.field().json_name());
    sources_.record({path, place.field, place.line});

    binder_.add_keys(keys, *instances.GetDescriptor(), path, [&]() -> pb::Message& { return instances; });
    // Read already, by purchase_of().
    keys.push_back({"provisioningModel", place.path + ".provisioningModel", [](const Node&, const Place&) {}});
    if (config.has_new_reserved_instances()) keys.push_back(reserved_zone_key(node, place));
    const size_t first_refused = keys.size();
    add_refused_keys(keys, place, [&](const Purchase& needed) {
      return fmt::format("goes with provisioningModel {}, and this node set's is {}", needed.name(), purchase.name());
    });
    if (!stated) {
      // With no telling which model was meant, no key contradicts it and none is missing.
      if (text_of(node, "machineType").empty()) sources_.give_up_on(path + ".machineType");
      for (size_t i = first_refused; i < keys.size(); ++i) sources_.give_up_on(keys[i].path);
    }
    binder_.bind_mapping(node, keys, place);
    node_set.set_compute_id(compute_id);
  }

  // The node set's id. If that is missing, taken or too long, the file is faulty and any free name will do.
  std::string free_compute_id(const Node& node, const Place& place) {
    const std::string id = text_of(node, "id");
    if (id.empty() || id.size() > kLongestLabel) return place.path;
    if (const Place* given = sources_.find(fmt::format("computeResources[{}]", id))) {
      sources_.complain(
          place, fmt::format("computeResources has its own {} on line {}; use it with \"computeId: {}\", or rename one",
                             quote(id), given->line, id));
      sources_.give_up_on(fmt::format("computeResources[{}]", place.path));
    }
    return spec_.compute_resources().contains(id) ? place.path : id;
  }

  // Nothing if provisioningModel cannot be read.
  std::optional<Purchase> purchase_of(const Node& node, const Place& place) {
    const Purchase implied = reservation_of(node).empty() ? kOnDemand : kReserved;
    const Entry* entry = find_entry(node, "provisioningModel");
    if (entry == nullptr || entry->value->kind == Node::Kind::kNull) return implied;
    try {
      const int stated = parse_enum(entry->value->text, *resolved::ProvisioningModel_descriptor()).number();
      const auto* found = std::ranges::find(kPurchases, stated, &Purchase::provisioning_model);
      return found == kPurchases.end() ? implied : *found;
    } catch (const Error& error) {
      sources_.fail(place.child("provisioningModel", entry->key, entry->line), error.what());
      return std::nullopt;
    }
  }

  // A reservation's name holds its zone, so a node set can only repeat that.
  Key reserved_zone_key(const Node& node, const Place& place) {
    return {"zone", place.path + ".zone", [this, &node](const Node& value, const Place& at) {
              if (trim(value.text) == zone_in(reservation_of(node))) return;
              sources_.fail(at, "is not the zone in the reservation's name, projects/P/zones/Z/reservations/R");
            }};
  }

  // Every compute key that `keys` lacks, as a fault. `reason` is given a model that has the key.
  void add_refused_keys(Keys& keys, const Place& place, const std::function<std::string(const Purchase&)>& reason) {
    const auto refuse = [&](const std::string& name, const Purchase& purchase) {
      if (std::ranges::find(keys, name, &Key::name) != keys.end()) return;
      keys.push_back({name, place.path + "." + name, [this, message = reason(purchase)](const Node&, const Place& at) {
                        sources_.fail(at, message);
                      }});
    };
    refuse("provisioningModel", kOnDemand);
    for (const Purchase& purchase : kPurchases) {
      const pb::Descriptor& type = *purchase.field().message_type();
      for (int i = 0; i < type.field_count(); ++i) refuse(type.field(i)->json_name(), purchase);
    }
  }

  SourceMap& sources_;
  Binder binder_;
  model::Cluster spec_;
};

}  // namespace

model::Cluster read_short_form(const Node& root, SourceMap& sources) { return ShortFormReader(sources).read(root); }

}  // namespace hostler
