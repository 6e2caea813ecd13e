#include "spec/beta_notes.h"

#include <fmt/core.h>

#include <algorithm>

#include "spec/hosts.h"

namespace hostler {

void add_beta_cloud_settings(const model::Cluster& spec, Ids& kinds) {
  const auto add = [&](const char* kind, bool present) {
    if (present) kinds.insert(kind);
  };
  const auto add_instances = [&](const auto& config) {
    add("network tags", !config.network_tags().empty());
    add("resource tags", !config.atm_tags().empty());
    add("confidential computing", config.has_confidential_instance_config());
  };
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  add("network tags", !slurm.login_nodes().network_tags().empty());
  add("service accounts", slurm.login_nodes().has_service_account());
  for (const model::SlurmNodeSet& node_set : slurm.node_sets()) {
    add("service accounts", node_set.has_service_account());
    add("public IPs", node_set.has_enable_public_ips());
    add("accelerator topologies", node_set.has_resource_policy_config());
  }
  for (const auto& [id, resource] : spec.compute_resources()) {
    const model::NewReservedInstancesConfig& reserved = resource.config().new_reserved_instances();
    add_instances(resource.config().new_on_demand_instances());
    add_instances(resource.config().new_spot_instances());
    add_instances(resource.config().new_flex_start_instances());
    add_instances(reserved);
    add("reservation blocks", !reserved.reservation_block().empty() || !reserved.reservation_sub_block().empty());
  }
  for (const auto& [id, resource] : spec.storage_resources()) {
    const model::NewLustreConfig& lustre = resource.config().new_lustre();
    add("storage tiers", lustre.per_unit_storage_throughput() != 0 || lustre.has_dynamic_tier_options());
    add("NFS mount options", !resource.config().existing_nfs().mount_options().empty());
  }
}

void note_beta_fields(const model::Cluster& spec, Strings& notes) {
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  if (!slurm.controller_version().empty()) {
    notes.push_back(fmt::format(
        "controllerVersion asks for Slurm {}, but {}", slurm.controller_version(),
        is_for_hosts(spec) ? "the hosts run their own Slurm" : "the local provider runs this machine's Slurm"));
  }
  if (!is_for_hosts(spec) && std::ranges::any_of(spec.storage_resources(), [](const auto& entry) {
        return entry.second.config().has_existing_nfs();
      })) {
    notes.emplace_back("no NFS server is contacted: a folder that outlives the cluster stands for each export");
  }
}

}  // namespace hostler
