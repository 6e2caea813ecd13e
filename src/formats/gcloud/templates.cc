#include "formats/gcloud/templates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace hostler::gcloud {
namespace {

struct Purchase {
  resolved::ProvisioningModel model;
  std::string_view suffix;
  std::string_view name;
};

constexpr std::array<Purchase, 3> kPurchases{{{resolved::RESERVATION_BOUND, "", "reservation"},
                                              {resolved::FLEX_START, "-flex-start", "Flex-start"},
                                              {resolved::SPOT, "-spot", "Spot"}}};

// Each is the template with a reservation.
const std::vector<Template>& families() {
  static const std::vector<Template> table{
      {"a4x-high", "A4X", "a4x-highgpu-4g", 18, 36'000, 1000, 0},
      {"a4-high", "A4", "a4-highgpu-8g", 4, 18'000, 500, 2048},
      {"a3-ultra", "A3 Ultra", "a3-ultragpu-8g", 4, 36'000, 500, 5120},
      {"a3-mega", "A3 Mega", "a3-megagpu-8g", 4, 36'000, 500, 10'240},
      {"a3-high", "A3 High", "a3-highgpu-8g", 4, 36'000, 500, 2560},
      {"h4d-highmem", "H4D", "h4d-highmem-192", 4, 18'000, 500, 1024},
      {"g4", "G4", "g4-standard-384", 4, 36'000, 500, 10'240},
  };
  return table;
}

bool is_sold(const Template& chosen, resolved::ProvisioningModel purchase) {
  return purchase == resolved::RESERVATION_BOUND || !chosen.machine_type.starts_with("a4x-");
}

std::vector<Template> make_templates() {
  constexpr std::array<std::string_view, 5> kInGcloud{"a3-ultra", "a4-high-flex-start", "a4x-high", "g4-flex-start",
                                                      "h4d-highmem-flex-start"};
  std::vector<Template> all{{kQuickstart, "A3 Mega", "a3-megagpu-8g", 2, 36'000, 500, 0, resolved::FLEX_START, true}};
  for (const Template& family : families()) {
    for (const Purchase& purchase : kPurchases) {
      if (!is_sold(family, purchase.model)) continue;
      Template& added = all.emplace_back(family);
      added.name += purchase.suffix;
      added.purchase = purchase.model;
      added.in_gcloud = std::ranges::find(kInGcloud, added.name) != kInGcloud.end();
    }
  }
  return all;
}

// gcloud's ids are the cluster's with a suffix.
bool could_give(const Template& candidate, const model::Cluster& spec, const model::SlurmNodeSet& node_set) {
  const bool own_node_set = node_set.id() == spec.name() + "ns" || node_set.id() == spec.name() + "ns0";
  if (own_node_set && (node_set.static_node_count() != candidate.nodes || node_set.max_dynamic_node_count() != 0))
    return false;
  const auto& storage = spec.storage_resources();
  const auto scratch = storage.find(spec.name() + "-scratch-disk");
  // With other storage only the count of nodes is left, and only a rack's tells.
  if (scratch == storage.end()) {
    return own_node_set && candidate.machine_type.starts_with("a4x-") &&
           spec.orchestrator().slurm().default_partition() == spec.name() + "partition";
  }
  const model::NewLustreConfig& lustre = scratch->second.config().new_lustre();
  const auto home = storage.find(spec.name() + "-filestore-disk");
  int64_t filestore_gib = 0;
  if (home != storage.end()) {
    for (const auto& share : home->second.config().new_filestore().file_shares()) filestore_gib = share.capacity_gb();
  }
  // v1 has no throughput.
  const int64_t throughput = lustre.per_unit_storage_throughput();
  return lustre.capacity_gb() == candidate.lustre_gib && filestore_gib == candidate.filestore_gib &&
         (throughput == 0 || throughput == candidate.lustre_throughput);
}

// Empty unless just one type fits.
std::string machine_type_shown(const model::Cluster& spec, const model::SlurmNodeSet& node_set, bool is_first) {
  if (node_set.resource_policy_config().accelerator_topology() == "1x72") return families().front().machine_type;
  Strings types;
  for (const Template& candidate : templates()) {
    if (is_first && candidate.in_gcloud && could_give(candidate, spec, node_set))
      types.push_back(candidate.machine_type);
  }
  return types.size() == 1 ? types.front() : "";
}

}  // namespace

const std::vector<Template>& templates() {
  static const std::vector<Template> all = make_templates();
  return all;
}

const Template& template_named(std::string_view name) {
  std::string wanted = replace_all(lower(trim(name)), "_", "-");
  if (wanted.ends_with("-reserved")) wanted.resize(wanted.rfind('-'));
  if (const auto found = std::ranges::find(templates(), wanted, &Template::name); found != templates().end())
    return *found;
  for (const Template& family : families()) {
    for (const Purchase& purchase : kPurchases) {
      const std::string suffix(purchase.suffix);
      // The title stands for the name too, as "a4x" does for "a4x-high".
      if (wanted != family.name + suffix && wanted != replace_all(lower(family.title), " ", "-") + suffix) continue;
      require_purchase(family, purchase.model);
      return template_named(family.name + suffix);
    }
  }
  Strings names;
  for (const Template& known : templates()) names.push_back(known.name);
  const auto likely = closest(wanted, names);
  throw Error(ErrorKind::kInvalid,
              fmt::format("there is no template {}; {}", quote(name),
                          likely ? fmt::format("did you mean \"{}\"?", *likely) : "there are " + join(names, ", ")));
}

void require_purchase(const Template& chosen, resolved::ProvisioningModel purchase) {
  if (is_sold(chosen, purchase)) return;
  throw Error(ErrorKind::kInvalid,
              fmt::format("{} machines come only with a reservation, not as {} machines; use the template {} with "
                          "--reserved-instances",
                          chosen.title, purchase_name(purchase), chosen.name));
}

std::string_view purchase_name(resolved::ProvisioningModel purchase) {
  const auto* found = std::ranges::find(kPurchases, purchase, &Purchase::model);
  return found == kPurchases.end() ? "on-demand" : found->name;
}

void recognise_template(model::Cluster& spec) {
  bool is_first = true;
  for (const model::SlurmNodeSet& node_set : spec.orchestrator().slurm().node_sets()) {
    const std::string type = machine_type_shown(spec, node_set, std::exchange(is_first, false));
    const auto resource = spec.mutable_compute_resources()->find(node_set.compute_id());
    if (resource == spec.mutable_compute_resources()->end()) continue;
    model::ComputeResourceConfig& config = *resource->second.mutable_config();
    if (!config.has_new_reserved_instances() || !config.new_reserved_instances().machine_type().empty()) continue;
    config.mutable_new_reserved_instances()->set_machine_type(type);
  }
}

}  // namespace hostler::gcloud
