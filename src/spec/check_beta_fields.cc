#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "spec/checker.h"
#include "spec/names.h"
#include "spec/settings.h"

namespace hostler {
namespace {

using TextList = google::protobuf::RepeatedPtrField<std::string>;

void check_nfs(const std::string& path, const model::ExistingNfsConfig& config, Checker& check) {
  // Together they name a folder on the local provider.
  constexpr size_t kLongestServer = 80;
  constexpr size_t kLongestExport = 160;
  const std::string& server = config.server_ip_address();
  if (check.required(path + ".serverIpAddress", !server.empty()) &&
      (!is_word(server, ".:-@") || server.size() > kLongestServer)) {
    check.fault(path + ".serverIpAddress", quote(server) + " is not an address such as 10.0.0.2");
  }
  if (config.remote_mount().size() > kLongestExport) {
    check.fault(path + ".remoteMount", fmt::format("is longer than {} characters", kLongestExport));
  } else {
    check.resource_name(path + ".remoteMount", config.remote_mount());
  }
  if (!config.mount_options().empty() && !is_word(config.mount_options(), ",=._-:/")) {
    check.fault(path + ".mountOptions",
                quote(config.mount_options()) + " is not a list of options without blanks, such as hard,vers=4.1");
  }
}

void check_throughput(const std::string& path, int64_t throughput, Checker& check) {
  constexpr std::array<int64_t, 5> kTiers{0, 125, 250, 500, 1000};
  if (std::ranges::find(kTiers, throughput) != kTiers.end()) return;
  check.fault(path, fmt::format("must be 125, 250, 500 or 1000 (MB/s for each TiB), not {}", throughput));
}

void check_tags(const std::string& path, const TextList& tags, Checker& check) {
  for (int i = 0; i < tags.size(); ++i) check.label(element(path + ".networkTags", i), tags[i]);
}

template <typename Config>
void check_instances(const std::string& path, const Config& config, Checker& check) {
  check_tags(path, config.network_tags(), check);
  if (config.has_confidential_instance_config() &&
      config.confidential_instance_config().confidential_instance_type() ==
          model::ConfidentialInstanceConfig::CONFIDENTIAL_INSTANCE_TYPE_UNSPECIFIED) {
    check.fault(path + ".confidentialInstanceConfig.confidentialInstanceType", "is required, as SEV, SEV_SNP or TDX");
  }
}

// `whole` is what the part must lie in, if that is given.
void check_reservation_part(const std::string& path, const std::string& part, std::string_view collection,
                            const std::string& whole, Checker& check) {
  if (part.empty()) return;
  check.optional_resource_name(path, part);
  if (part.find(fmt::format("/{}/", collection)) == std::string::npos) {
    check.fault(path, fmt::format("{} must be a full name, which ends in /{}/NAME", quote(part), collection));
  } else if (!whole.empty() && !part.starts_with(whole + "/")) {
    check.fault(path, fmt::format("is no part of {}; give one of the two", quote(whole)));
  }
}

void check_compute(const std::string& path, const model::ComputeResourceConfig& config, Checker& check) {
  check_instances(path + ".newOnDemandInstances", config.new_on_demand_instances(), check);
  check_instances(path + ".newSpotInstances", config.new_spot_instances(), check);
  check_instances(path + ".newFlexStartInstances", config.new_flex_start_instances(), check);
  const std::string at = path + ".newReservedInstances";
  const model::NewReservedInstancesConfig& reserved = config.new_reserved_instances();
  const std::string& block = reserved.reservation_block();
  check_instances(at, reserved, check);
  check_reservation_part(at + ".reservationBlock", block, "reservationBlocks", reserved.reservation(), check);
  check_reservation_part(at + ".reservationSubBlock", reserved.reservation_sub_block(), "reservationSubBlocks",
                         block.empty() ? reserved.reservation() : block, check);
}

void check_window(const std::string& path, const model::MaintenanceWindow& window, Checker& check) {
  constexpr int kHour = 3600;
  if (window.day() == model::MaintenanceWindow::DAY_OF_WEEK_UNSPECIFIED) {
    check.fault(path + ".day", "is required, as a day from MONDAY to SUNDAY");
  }
  check.required(path + ".startTime", window.has_start_time());
  check.in_range(path + ".startTime.hours", window.start_time().hours(), 0, 23);
  check.in_range(path + ".startTime.minutes", window.start_time().minutes(), 0, 59);
  check.in_range(path + ".startTime.seconds", window.start_time().seconds(), 0, 59);
  check.in_range(path + ".startTime.nanos", window.start_time().nanos(), 0, 999'999'999);
  if (check.required(path + ".duration", window.has_duration())) {
    check.duration(path + ".duration", window.duration(), 4 * kHour, 24 * kHour);
  }
}

void check_service_account(const std::string& path, const model::ServiceAccount& account, Checker& check) {
  if (!account.email().empty() && !is_word(account.email(), "@._-")) {
    check.fault(path + ".email",
                quote(account.email()) + " is not an address such as NAME@PROJECT.iam.gserviceaccount.com");
  }
  for (int i = 0; i < account.scopes_size(); ++i) check.resource_name(element(path + ".scopes", i), account.scopes(i));
}

void check_disk(const std::string& path, const model::BootDisk& disk, Checker& check) {
  check.optional_resource_name(path + ".image", disk.image());
  if (disk.storage_pools_size() > 1) check.fault(path + ".storagePools", "may name only one pool");
  for (int i = 0; i < disk.storage_pools_size(); ++i) {
    check.resource_name(element(path + ".storagePools", i), disk.storage_pools(i));
  }
}

void check_node_set(const std::string& path, const model::SlurmNodeSet& node_set, Checker& check) {
  check_service_account(path + ".serviceAccount", node_set.service_account(), check);
  check_disk(path + ".computeInstance.bootDisk", node_set.compute_instance().boot_disk(), check);
  const std::string& topology = node_set.resource_policy_config().accelerator_topology();
  const auto is_count = [](const std::string& part) { return parse_int(part).value_or(0) > 0; };
  if (!topology.empty() && !std::ranges::all_of(split(topology, 'x'), is_count)) {
    check.fault(path + ".resourcePolicyConfig.acceleratorTopology", quote(topology) + " is not a shape such as 1x72");
  }
}

void check_slurm(const std::string& path, const model::SlurmOrchestrator& slurm, Checker& check) {
  if (const std::string& version = slurm.controller_version();
      !version.empty() && version != "25.05" && version != "26.05") {
    check.fault(path + ".controllerVersion", "must be 25.05 or 26.05, not " + quote(version));
  }
  const Settings settings = resolve_settings(slurm.config());
  const auto check_alone = [&](const char* field, const TextList& scripts, const char* key) {
    if (scripts.empty() || !find_setting(settings, key)) return;
    check.fault(path + field,
                fmt::format("cannot stand beside {} in config; call that program from a script here", key));
  };
  check_alone(".taskPrologBashScripts", slurm.task_prolog_bash_scripts(), "TaskProlog");
  check_alone(".taskEpilogBashScripts", slurm.task_epilog_bash_scripts(), "TaskEpilog");

  const std::string login = path + ".loginNodes";
  check_tags(login, slurm.login_nodes().network_tags(), check);
  check_service_account(login + ".serviceAccount", slurm.login_nodes().service_account(), check);
  check_disk(login + ".bootDisk", slurm.login_nodes().boot_disk(), check);
  for (int i = 0; i < slurm.node_sets_size(); ++i)
    check_node_set(element(path + ".nodeSets", i), slurm.node_sets(i), check);
}

}  // namespace

void check_beta_fields(const model::Cluster& spec, Checker& check) {
  check_tags("controller", spec.controller().network_tags(), check);
  check_service_account("controller.serviceAccount", spec.controller().service_account(), check);
  check_disk("controller.bootDisk", spec.controller().boot_disk(), check);
  for (const std::string& id : keys_of(spec.storage_resources())) {
    const std::string path = element("storageResources", id) + ".config";
    const model::StorageResourceConfig& config = spec.storage_resources().at(id).config();
    if (config.has_existing_nfs()) check_nfs(path + ".existingNfs", config.existing_nfs(), check);
    check_throughput(path + ".newLustre.perUnitStorageThroughput", config.new_lustre().per_unit_storage_throughput(),
                     check);
  }
  for (const std::string& id : keys_of(spec.compute_resources())) {
    check_compute(element("computeResources", id) + ".config", spec.compute_resources().at(id).config(), check);
  }
  for (int i = 0; i < spec.maintenance_policy().windows_size(); ++i) {
    check_window(element("maintenancePolicy.windows", i), spec.maintenance_policy().windows(i), check);
  }
  check_slurm("orchestrator.slurm", spec.orchestrator().slurm(), check);
}

}  // namespace hostler
