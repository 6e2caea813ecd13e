#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "spec/checker.h"
#include "spec/cidr.h"
#include "spec/compute.h"
#include "spec/defaults.h"
#include "spec/names.h"
#include "spec/references.h"
#include "spec/shaping.h"

namespace hostler {
namespace {

using Runners = google::protobuf::RepeatedPtrField<model::Runner>;
using StorageConfigs = google::protobuf::RepeatedPtrField<model::StorageConfig>;

constexpr size_t kMostRunnerBytes = size_t{4} * 1024 * 1024;
constexpr int kMostRunners = 1000;

// Empty if nothing is wrong.
std::string destination_fault(const std::string& destination) {
  constexpr size_t kLongest = 1024;
  const std::filesystem::path path(destination);
  if (destination.empty()) return "is required; name the file, such as setup.sh or /etc/motd";
  if (destination.size() > kLongest || printable(destination) != destination ||
      destination.find_first_of("\n\t") != std::string::npos) {
    return fmt::format("must be one line of at most {} printable characters", kLongest);
  }
  if (!path.has_filename() || path.filename() == "." || std::ranges::count(path, "..") > 0) {
    return fmt::format("{} must name a file, and have no \"..\" as a part", quote(destination));
  }
  return {};
}

class SetupChecker {
 public:
  SetupChecker(const model::Cluster& spec, Checker& check)
      : spec_(spec),
        check_(check),
        storage_ids_(keys_of(spec.storage_resources())),
        network_ids_(keys_of(spec.network_resources())) {}

  // The shape is that of the machine type, unless that has a fault of its own.
  template <typename Group>
  std::optional<resolved::Shape> check_machine(const std::string& path, const Group& group, const std::string& type,
                                               const StorageConfigs& mounts) {
    check_references(path + ".startupScript", group.startup_script());
    check_runners(path + ".runners", group.runners());
    if (group.has_local_ssd()) check_local_ssd(path + ".localSsd", group.local_ssd(), mounts);
    check_software(path + ".software", group.software());
    check_options(path + ".instanceOptions", group.instance_options());
    return reshaped(path + ".instanceOptions", Checker().machine_type(path, type),
                    [&](const resolved::Shape& shape) { return with_options(shape, group.instance_options()); });
  }

  void check_node_set(const std::string& path, const model::SlurmNodeSet& node_set) {
    const auto resource = spec_.compute_resources().find(node_set.compute_id());
    const bool known = resource != spec_.compute_resources().end();
    const auto shape =
        check_machine(path + ".computeInstance", node_set.compute_instance(),
                      known ? compute_of(spec_, resource->second).machine_type : "", node_set.storage_configs());
    const model::NodeShape& figures = node_set.shape();
    check_.in_range(path + ".shape.sockets", figures.sockets(), 0, INT64_MAX);
    check_.in_range(path + ".shape.coresPerSocket", figures.cores_per_socket(), 0, INT64_MAX);
    check_.in_range(path + ".shape.threadsPerCore", figures.threads_per_core(), 0, INT64_MAX);
    check_.in_range(path + ".shape.realMemoryMib", figures.real_memory_mib(), 0, INT64_MAX);
    reshaped(path + ".shape", shape, [&](const resolved::Shape& own) { return with_figures(own, figures); });
    check_placement(path + ".placement", node_set.placement());
    if (node_set.has_boot_timeout()) check_.duration(path + ".bootTimeout", node_set.boot_timeout(), 1, 86400);
    if (node_set.never_suspend() && node_set.has_suspend_time()) {
      check_.fault(path + ".neverSuspend", "cannot be given together with suspendTime; keep one");
    }
  }

  void check_image(const std::string& path, const model::ImageBuild& image) {
    if (image.family().empty() && image.name().empty()) check_.fault(path, "needs a family or a name");
    check_.optional_resource_name(path + ".family", image.family());
    check_.optional_resource_name(path + ".name", image.name());
    check_.resource_name(path + ".sourceImage", image.source_image());
    check_.optional_resource_name(path + ".zone", image.zone());
    if (!image.machine_type().empty()) check_.machine_type(path + ".machineType", image.machine_type());
    check_disk(path + ".disk", image.disk());
    check_references(path + ".startupScript", image.startup_script());
    check_runners(path + ".runners", image.runners());
    check_software(path + ".software", image.software());
    check_options(path + ".instanceOptions", image.instance_options());
  }

  void check_disk(const std::string& path, const model::Disk& disk) {
    check_.optional_resource_name(path + ".type", disk.type());
    check_.optional_resource_name(path + ".name", disk.name());
    check_.optional_resource_name(path + ".deviceName", disk.device_name());
    check_.in_range(path + ".sizeGb", disk.size_gb(), 0, INT64_MAX);
  }

 private:
  template <typename Change>
  std::optional<resolved::Shape> reshaped(const std::string& path, const std::optional<resolved::Shape>& shape,
                                          const Change& change) {
    try {
      if (shape) return change(*shape);
    } catch (const Error& error) {
      check_.fault(path, error.what());
    }
    return std::nullopt;
  }

  void check_references(const std::string& path, const std::string& text) {
    for (const Reference& reference : references_in(text)) {
      if (!check_.reference(path, reference.storage_id, storage_ids_, "storage resource")) return;
      if (reference.attribute == kServerIp || reference.attribute == kStorageName) continue;
      return check_.fault(path,
                          fmt::format("{} must end in {} or {}", quote(reference.text()), kServerIp, kStorageName));
    }
  }

  void check_runner(const std::string& path, const model::Runner& runner) {
    if (runner.type() == model::Runner::TYPE_UNSPECIFIED) {
      check_.fault(path + ".type", "is required, as SHELL, DATA or ANSIBLE_LOCAL");
    }
    if (const std::string fault = destination_fault(runner.destination()); !fault.empty()) {
      check_.fault(path + ".destination", fault);
    }
    if (!runner.content().empty() && !runner.base64_content().empty()) {
      check_.fault(path + ".base64Content", "cannot be given together with content; keep one");
    } else if (std::string bytes; !absl::Base64Unescape(runner.base64_content(), &bytes)) {
      check_.fault(path + ".base64Content", "is not Base64");
    }
    if (runner.args().find('\0') != std::string::npos) check_.fault(path + ".args", "holds a NUL character");
    if (runner.type() == model::Runner::DATA && !runner.args().empty()) {
      check_.fault(path + ".args", "has no use, since a DATA runner only writes its file");
    }
    for (const auto& [key, text] : {std::pair{".destination", &runner.destination()},
                                    {".content", &runner.content()},
                                    {".args", &runner.args()}}) {
      check_references(path + key, *text);
    }
  }

  void check_runners(const std::string& path, const Runners& runners) {
    size_t bytes = 0;
    for (const model::Runner& runner : runners) bytes += runner.ByteSizeLong();
    if (bytes > kMostRunnerBytes || runners.size() > kMostRunners) {
      return check_.fault(path, fmt::format("has {} of {} bytes, and a machine may have {} of 4 MB in all; keep large "
                                            "files on shared storage",
                                            counted(runners.size(), "runner"), bytes, kMostRunners));
    }
    for (int i = 0; i < runners.size(); ++i) check_runner(element(path, i), runners[i]);
  }

  void check_local_ssd(const std::string& path, const model::LocalSsd& ssd, const StorageConfigs& mounts) {
    std::string fault = mount_point_fault(ssd.local_mount());
    if (ssd.local_mount() == kHomePath ||
        std::ranges::count(mounts, ssd.local_mount(), &model::StorageConfig::local_mount) > 0 ||
        std::ranges::count(spec_.local().mounts(), ssd.local_mount(), &model::LocalMount::local_mount) > 0) {
      fault = fmt::format("shared storage is mounted at {}", quote(ssd.local_mount()));
    }
    if (!fault.empty()) check_.fault(path + ".localMount", fault);
    const std::string& mode = ssd.permissions();
    if (!mode.empty() &&
        (mode.size() < 3 || mode.size() > 4 || mode.find_first_not_of("01234567") != std::string::npos)) {
      check_.fault(path + ".permissions", fmt::format("{} must be 3 or 4 octal digits, such as 1777", quote(mode)));
    }
    check_.optional_resource_name(path + ".fsType", ssd.fs_type());
  }

  void check_software(const std::string& path, const model::Software& software) {
    const model::Docker& docker = software.docker();
    if (!docker.enabled() && (docker.world_writable() || !docker.daemon_config().empty())) {
      check_.fault(path + ".docker", "has settings, but is not enabled");
    }
    check_.in_range(path + ".lustreClientPort", software.lustre_client_port(), 0, UINT16_MAX);
  }

  void check_options(const std::string& path, const model::InstanceOptions& options) {
    check_.in_range(path + ".threadsPerCore", options.threads_per_core(), 0, 2);
    check_.in_range(path + ".visibleCoreCount", options.visible_core_count(), 0, INT64_MAX);
    check_.one_of(path + ".bandwidthTier", options.bandwidth_tier(),
                  {"platform_default", "virtio_enabled", "gvnic_enabled", "tier_1_enabled"});
    check_.one_of(path + ".onHostMaintenance", options.on_host_maintenance(), {"MIGRATE", "TERMINATE"});
    check_.one_of(path + ".confidentialType", options.confidential_type(), {"SEV", "SEV_SNP", "TDX"});
    check_disk(path + ".bootDiskOptions", options.boot_disk_options());
    for (int i = 0; i < options.additional_disks_size(); ++i) {
      check_disk(element(path + ".additionalDisks", i), options.additional_disks(i));
    }
    for (int i = 0; i < options.static_ips_size(); ++i) {
      if (!is_address_range(options.static_ips(i))) {
        check_.fault(element(path + ".staticIps", i), quote(options.static_ips(i)) + " is not an IP address");
      }
    }
    for (int i = 0; i < options.network_interfaces_size(); ++i) {
      check_interface(element(path + ".networkInterfaces", i), options.network_interfaces(i));
    }
  }

  void check_interface(const std::string& path, const model::NetworkInterface& interface) {
    if (interface.network_id().empty()) {
      check_.resource_name(path + ".subnetwork", interface.subnetwork());
    } else {
      check_.reference(path + ".networkId", interface.network_id(), network_ids_, "network resource");
      check_.optional_resource_name(path + ".subnetwork", interface.subnetwork());
    }
    check_.one_of(path + ".nicType", interface.nic_type(), {"GVNIC", "VIRTIO_NET", "MRDMA", "IRDMA", "IDPF"});
    check_.one_of(path + ".stackType", interface.stack_type(), {"IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"});
    check_.in_range(path + ".queueCount", interface.queue_count(), 0, INT64_MAX);
  }

  void check_placement(const std::string& path, const model::Placement& placement) {
    if (check_.in_range(path + ".maxDistance", placement.max_distance(), 0, 3) && placement.max_distance() > 0 &&
        !placement.compact()) {
      check_.fault(path + ".maxDistance", "needs compact placement");
    }
    for (int i = 0; i < placement.zones_size(); ++i)
      check_.resource_name(element(path + ".zones", i), placement.zones(i));
    check_.one_of(path + ".zoneTargetShape", placement.zone_target_shape(), {"ANY", "ANY_SINGLE_ZONE", "BALANCED"});
    check_.optional_resource_name(path + ".futureReservation", placement.future_reservation());
  }

  const model::Cluster& spec_;
  Checker& check_;
  Ids storage_ids_;
  Ids network_ids_;
};

}  // namespace

void check_setup(const model::Cluster& spec, Checker& check) {
  SetupChecker setup(spec, check);
  const model::Controller& controller = spec.controller();
  setup.check_machine("controller", controller,
                      controller.machine_type().empty() ? kDefaultControllerType : controller.machine_type(),
                      controller.storage_configs());
  setup.check_disk("controller.stateDisk", controller.state_disk());
  check.optional_resource_name("controller.zone", controller.zone());

  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  const model::SlurmLoginNodes& login = slurm.login_nodes();
  setup.check_machine("orchestrator.slurm.loginNodes", login,
                      login.machine_type().empty() ? kDefaultLoginType : login.machine_type(), login.storage_configs());
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    setup.check_node_set(element("orchestrator.slurm.nodeSets", i), slurm.node_sets(i));
  }
  for (const std::string& id : keys_of(spec.images())) setup.check_image(element("images", id), spec.images().at(id));
}

}  // namespace hostler
