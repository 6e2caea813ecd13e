#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <fmt/core.h>

#include "base/error.h"
#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/members.h"
#include "spec/checker.h"
#include "spec/machine_types.h"
#include "spec/names.h"
#include "spec/settings.h"
#include "spec/shaping.h"

namespace hostler::blueprint {
namespace {

constexpr int kDefaultDynamicNodes = 10;

bool is_flex_start(const Module& module) { return module["dws_flex"]["enabled"].flag(module["dws_flex"].given()); }

// [projects/P/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]
void read_reservation(const Setting& setting, std::string project, const std::string& zone,
                      model::NewReservedInstancesConfig& reserved) {
  Strings parts = split(setting.text(), '/');
  if (parts.size() >= 4 && parts[0] == "projects" && parts[2] == "reservations") {
    project = parts[1];
    parts.erase(parts.begin(), parts.begin() + 3);
  }
  const bool block = parts.size() >= 3 && parts[1] == "reservationBlocks";
  const bool sub_block = block && parts.size() == 5 && parts[3] == "reservationSubBlocks";
  if (parts.size() != (sub_block ? 5 : block ? 3 : 1) || std::ranges::count(parts, "") > 0) {
    setting.refuse("must be [projects/P/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]");
  }
  const std::string prefix = fmt::format("projects/{}/zones/{}/reservations/", project, zone);
  (sub_block ? *reserved.mutable_reservation_sub_block()
   : block   ? *reserved.mutable_reservation_block()
             : *reserved.mutable_reservation()) = prefix + join(parts, "/");
}

void read_purchase(const Module& module, const Instance& instance, const std::string& id, Draft& draft) {
  const std::string path = element("computeResources", id);
  module.makes(path);
  model::ComputeResourceConfig& config = *(*draft.cluster.mutable_compute_resources())[id].mutable_config();
  const auto describe_machines = [&](auto& machines, const std::string& key) {
    module["machine_type"].fills(fmt::format("{}.config.{}.machineType", path, key));
    module["tags"].fills(fmt::format("{}.config.{}.networkTags", path, key));
    machines.set_machine_type(instance.machine_type);
    *machines.mutable_network_tags() = instance.tags;
  };
  const std::string zone = required(module["zone"]).text();
  const auto buy = [&](auto& machines, const std::string& key) {
    describe_machines(machines, key);
    if (zone != draft.cluster.zone()) machines.set_zone(zone);
  };

  const Setting& reservation = module["reservation_name"];
  const Setting& spot = module["enable_spot_vm"];
  const Setting duration = module["dws_flex"]["max_run_duration"];
  const std::string ending = choice(module["spot_instance_config"]["termination_action"], {"STOP", "DELETE"});
  if (is_flex_start(module)) {
    if (!reservation.text().empty()) reservation.refuse("a reservation cannot be used with Flex-start (dws_flex)");
    if (spot.flag()) spot.refuse("Spot machines cannot be used with Flex-start (dws_flex); switch one of them off");
    buy(*config.mutable_new_flex_start_instances(), "newFlexStartInstances");
    config.mutable_new_flex_start_instances()->mutable_max_duration()->set_seconds(
        small_integer(duration.fills(path + ".config.newFlexStartInstances.maxDuration"), 7 * 86400));
  } else if (!reservation.text().empty()) {
    if (spot.flag())
      draft.deployment.note(fmt::format("node set {} uses its reservation, and so is not on Spot machines", id));
    describe_machines(*config.mutable_new_reserved_instances(), "newReservedInstances");
    read_reservation(reservation.fills(path + ".config.newReservedInstances"), draft.cluster.project(), zone,
                     *config.mutable_new_reserved_instances());
  } else if (spot.flag()) {
    buy(*config.mutable_new_spot_instances(), "newSpotInstances");
    config.mutable_new_spot_instances()->set_termination_action(
        ending == "DELETE" ? model::NewSpotInstancesConfig::DELETE : model::NewSpotInstancesConfig::STOP);
  } else {
    buy(*config.mutable_new_on_demand_instances(), "newOnDemandInstances");
  }
  duration.integer();
}

model::Placement read_placement(const Module& module, const std::string& path) {
  model::Placement placement;
  placement.set_compact(module["enable_placement"].flag(true));
  placement.set_max_distance(small_integer(module["placement_max_distance"].fills(path + ".maxDistance")));
  read_texts(module["zones"].fills(path + ".zones"), *placement.mutable_zones());
  placement.set_zone_target_shape(module["zone_target_shape"].fills(path + ".zoneTargetShape").text());
  placement.set_future_reservation(module["future_reservation"].fills(path + ".futureReservation").text());
  placement.set_flex_start_for_job_duration(module["dws_flex"]["use_job_duration"].flag());
  placement.set_flex_start_by_bulk_insert(module["dws_flex"]["use_bulk_insert"].flag());
  placement.set_maintenance_reservation(module["enable_maintenance_reservation"].flag());
  placement.set_opportunistic_maintenance(module["enable_opportunistic_maintenance"].flag());
  return placement;
}

// What Cluster Toolkit refuses, because Compute Engine would.
void check_combinations(const Module& module, const Instance& instance, const model::SlurmNodeSet& node_set) {
  const model::Placement& placement = node_set.placement();
  const std::string& type = instance.machine_type;
  const std::string& disk = instance.boot_disk.type();
  const bool reserved = !module["reservation_name"].text().empty();
  const bool future = !placement.future_reservation().empty();
  if ((type.starts_with("c3-") && disk == "pd-standard") ||
      (type.starts_with("h3-") && (disk == "pd-standard" || disk == "pd-ssd"))) {
    module["disk_type"].refuse(fmt::format("{} cannot boot from {}; set disk_type to pd-balanced", type, disk));
  }
  if (!placement.zones().empty() && (reserved || future || is_flex_start(module))) {
    module["zones"].refuse("must be empty with a reservation or with Flex-start, which have one zone");
  }
  if (node_set.has_resource_policy_config() && !placement.compact()) {
    module["accelerator_topology"].refuse("needs enable_placement");
  }
  if (type.starts_with("a3-") && placement.max_distance() == 1) {
    module["placement_max_distance"].refuse("A3 machines cannot be placed at distance 1");
  }
  if (is_flex_start(module) && instance.options.on_host_maintenance() != "TERMINATE") {
    module["on_host_maintenance"].refuse("must be TERMINATE with Flex-start");
  }
  if (future && (reserved || placement.compact())) {
    module["future_reservation"].refuse("needs enable_placement off, and no reservation_name");
  }
  if (node_set.static_node_count() == 0 && node_set.max_dynamic_node_count() == 0) {
    module.refuse("the node set has no nodes; raise node_count_static or node_count_dynamic_max");
  }
}

// Nothing if the machine type or the figures are faulty, which is reported elsewhere.
std::optional<int> cpus_of(const Instance& instance, const model::NodeShape& figures) {
  try {
    return with_figures(with_options(shape_of(instance.machine_type), instance.options), figures).cpus();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void read_node_conf(const Setting& conf, const Instance& instance, const std::string& path,
                    model::SlurmNodeSet& node_set) {
  conf.fills(path + ".shape");
  model::NodeShape shape;
  std::optional<Setting> cpus;
  for (const std::string& key : conf.keys()) {
    const Setting value = conf[key];
    const std::string name = lower(key);
    if (!value || (name == "boards" && value.integer() == 1)) continue;
    if (name == "socketsperboard" || name == "sockets") {
      shape.set_sockets(small_integer(value));
    } else if (name == "corespersocket") {
      shape.set_cores_per_socket(small_integer(value));
    } else if (name == "threadspercore") {
      shape.set_threads_per_core(small_integer(value));
    } else if (name == "realmemory") {
      shape.set_real_memory_mib(small_integer(value));
    } else if (name == "cpus") {
      cpus = value;
    } else if (is_hostlers_own(SettingScope::kNodeSet, key)) {
      value.unsupported("hostler sets it itself, from the machine type");
    } else {
      (*node_set.mutable_config())[key] = value.fills(element(path + ".config", key)).text();
    }
  }
  if (shape.ByteSizeLong() > 0) *node_set.mutable_shape() = shape;
  if (const auto count = cpus_of(instance, shape); cpus && count && cpus->integer() != *count) {
    cpus->unsupported(fmt::format("the sockets, cores and threads make {} CPUs; change those instead", *count));
  }
}

Object read_node_set(const Module& module, Draft& draft) {
  constexpr size_t kLongestName = 14;
  std::string name = module["name"].text();
  std::erase_if(name, [](char c) { return !absl::ascii_islower(c) && !absl::ascii_isdigit(c); });
  name = name.substr(0, kLongestName);
  enrol(name, module, draft.node_sets);
  return {
      {"nodeset", Object{{"nodeset_name", name},
                         {"machine_type", module["machine_type"].text("c2-standard-60")},
                         {"node_count_static", module["node_count_static"].integer()},
                         {"node_count_dynamic_max", module["node_count_dynamic_max"].integer(kDefaultDynamicNodes)}}}};
}

}  // namespace

void add_node_set(const Draft::Member& member, Duties duties, Draft& draft) {
  const Module& module = member.module;
  model::SlurmOrchestrator& slurm = *draft.cluster.mutable_orchestrator()->mutable_slurm();
  const std::string path = element("orchestrator.slurm.nodeSets", slurm.node_sets_size());
  module.makes(path);
  model::SlurmNodeSet& node_set = *slurm.add_node_sets();
  module["name"].fills(path + ".id");
  node_set.set_id(member.name);
  node_set.set_compute_id(member.name);
  node_set.set_static_node_count(module["node_count_static"].fills(path + ".staticNodeCount").integer());
  node_set.set_max_dynamic_node_count(
      module["node_count_dynamic_max"].fills(path + ".maxDynamicNodeCount").integer(kDefaultDynamicNodes));

  Instance instance =
      read_instance(module, {"c2-standard-60", "pd-standard", "TERMINATE"}, path + ".computeInstance", draft);
  instance.options.set_maintenance_interval(module["maintenance_interval"].text());
  if (const std::string type = module["confidential_instance_type"].text();
      !type.empty() && !instance.options.confidential_type().empty()) {
    instance.options.set_confidential_type(type);
  }
  module["guest_accelerator"].fills(path + ".gpus");
  node_set.set_gpus(instance.gpus);
  module["service_account_email"].fills(path + ".serviceAccount");
  if (instance.service_account.ByteSizeLong() > 0) *node_set.mutable_service_account() = instance.service_account;
  module["access_config"].value();
  if (read_public_ips(module, "", draft) || !module["access_config"].items().empty())
    node_set.set_enable_public_ips(true);
  if (const Setting& topology = module["accelerator_topology"].fills(path + ".resourcePolicyConfig")) {
    node_set.mutable_resource_policy_config()->set_accelerator_topology(topology.text());
  }
  if (const auto placement = read_placement(module, path + ".placement"); placement.ByteSizeLong() > 0) {
    *node_set.mutable_placement() = placement;
  }
  read_purchase(module, instance, member.name, draft);
  read_node_conf(module["node_conf"], instance, path, node_set);
  check_combinations(module, instance, node_set);

  const Mounts own = read_mounts(module["network_storage"], module, draft);
  duties.mounts.insert(duties.mounts.end(), own.begin(), own.end());
  duties.startup.append(read_script(module["startup_script"], "nodeset-startup.sh", draft));
  add_mounts(fit_out(module, instance, duties, path + ".computeInstance", *node_set.mutable_compute_instance(), draft),
             path, *node_set.mutable_storage_configs());

  const auto mark = [&](const char* what, const char* inputs) {
    for (const std::string& input : words(inputs)) draft.cloud_only(module[input], what);
  };
  mark("machines to buy", "reservation_name future_reservation enable_spot_vm spot_instance_config dws_flex");
  mark("placement", "enable_placement placement_max_distance accelerator_topology zones zone_target_shape");
  mark("host maintenance", "maintenance_interval enable_maintenance_reservation enable_opportunistic_maintenance");
  mark("virtual machines", "confidential_instance_type access_config instance_properties");
  if (!draft.is_local()) unsupported(module, "instance_properties", "hostler writes its own requests for machines");
  without_effect(module, "machine_configs", "hostler has its own table of machine types");
}

ModuleKind node_set_kind() {
  return {.source = "community/modules/compute/schedmd-slurm-gcp-v6-nodeset",
          .inputs = words(absl::StrCat(
              kInstanceInputs,
              "name node_conf node_count_static node_count_dynamic_max accelerator_topology enable_spot_vm "
              "spot_instance_config enable_public_ips disable_public_ips enable_placement zones "
              "zone_target_shape reservation_name future_reservation maintenance_interval startup_script "
              "instance_properties enable_maintenance_reservation enable_opportunistic_maintenance "
              "dws_flex placement_max_distance confidential_instance_type machine_configs")),
          .list_inputs = words(absl::StrCat(kInstanceListInputs, "access_config network_storage")),
          .id_input = "name",
          .outputs = {"nodeset"},
          .must_be_used = true,
          .read = read_node_set};
}

}  // namespace hostler::blueprint
