#include <fmt/core.h>

#include <algorithm>

#include "formats/gcloud/draft.h"
#include "spec/checker.h"
#include "spec/names.h"

namespace hostler::gcloud {
namespace {

using Config = model::ComputeResourceConfig;

constexpr std::array<const char*, 3> kReservationKeys{"reservation", "reservationBlock", "reservationSubBlock"};

void name_reservation(const Draft& draft, FlagItem& item) {
  if (std::ranges::none_of(kReservationKeys, [&](const char* key) { return item.has(key); }))
    item.require({"reservation"});
  const std::string zone = item.take_text("zone");
  for (const char* key : kReservationKeys) {
    std::string name = item.text(key);
    if (name.empty()) continue;
    if (!zone.empty() && name.find('/') == std::string::npos)
      name = fmt::format("zones/{}/reservations/{}", zone, name);
    name = draft.in_project(name);
    if (zone_in(name).empty()) {
      refuse(item.label(key), quote(item.text(key)) + " names no zone; write zones/ZONE/reservations/NAME");
    }
    if (!zone.empty() && zone != zone_in(name)) refuse(item.label("zone"), "is not the zone in the reservation's name");
    item.set(key, name);
  }
}

}  // namespace

const std::array<ResourceFlags, 4> kComputeFlags{{
    {"--flex-start-instances", "--add-flex-start-instances", "--remove-flex-start-instances",
     Config::kNewFlexStartInstancesFieldNumber},
    {"--reserved-instances", "--add-reserved-instances", "--remove-reserved-instances",
     Config::kNewReservedInstancesFieldNumber},
    {"--spot-instances", "--add-spot-instances", "--remove-spot-instances", Config::kNewSpotInstancesFieldNumber},
    {"--on-demand-instances", "--add-on-demand-instances", "--remove-on-demand-instances",
     Config::kNewOnDemandInstancesFieldNumber},
}};

std::string zone_of(const FlagItem& item) {
  for (const char* key : kReservationKeys) {
    const std::string name = "/" + item.text(key);
    if (!zone_in(name).empty()) return std::string(zone_in(name));
  }
  return item.text("zone");
}

std::string add_compute(Draft& draft, FlagItem item, int field_number) {
  if (field_number == Config::kNewReservedInstancesFieldNumber) {
    item.require({"id"});
    name_reservation(draft, item);
  } else {
    item.require({"id", "zone", "machineType"});
  }
  std::string id = item.take_text("id");
  if (draft.spec.compute_resources().contains(id)) {
    refuse(item.label(), "the cluster already has a compute resource with the id " + quote(id));
  }
  const auto& field = *Config::descriptor()->FindFieldByNumber(field_number);
  Config& config = *(*draft.spec.mutable_compute_resources())[id].mutable_config();
  draft.sources.record({element("computeResources", id), item.label("id")});
  draft.sources.record({element("computeResources", id) + ".config", item.label()});
  item.store_rest(draft.target(*Config::GetReflection()->MutableMessage(&config, &field),
                               fmt::format("computeResources[{}].config.{}", id, field.json_name())));
  return id;
}

void remove_compute(Draft& draft, const ResourceFlags& kind) {
  auto& resources = *draft.spec.mutable_compute_resources();
  for (const std::string& id : draft.list(kind.remove)) {
    Checker check;
    if (!resources.contains(id)) {
      check.reference(kind.remove, id, keys_of(resources), "compute resource");
      refuse(kind.remove, check.take_faults().front().message);
    }
    const auto* actual = std::ranges::find(kComputeFlags, static_cast<int>(resources.at(id).config().config_case()),
                                           &ResourceFlags::field_number);
    if (actual != kComputeFlags.end() && actual->field_number != kind.field_number) {
      refuse(kind.remove, fmt::format("{} is bought another way; use {}", quote(id), actual->remove));
    }
    resources.erase(id);
  }
}

}  // namespace hostler::gcloud
