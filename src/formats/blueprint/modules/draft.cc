#include "formats/blueprint/modules/draft.h"

#include "formats/blueprint/modules/kinds.h"
#include "spec/defaults.h"

namespace hostler::blueprint {

bool Draft::is_local() const { return lower(deployment.provider) == kLocalProvider; }

const Setting& Draft::cloud_only(const Setting& setting, const std::string& what) const {
  return is_local() ? setting.without_effect("a local cluster has no " + what) : setting;
}

void Draft::cloud_only(const Module& module, const std::string& what) const {
  for (const auto& [name, setting] : module.inputs) cloud_only(setting, what);
}

model::Cluster finish(Draft& draft) {
  if (!draft.has_controller) {
    draft.deployment.refuse(
        "the blueprint has no schedmd-slurm-gcp-v6-controller module, so it makes no Slurm cluster");
  }
  for (const auto* members : {&draft.node_sets, &draft.partitions, &draft.logins}) {
    for (const Draft::Member& member : *members) {
      if (!member.joined) member.module.without_effect("it does not reach the controller through `use`");
    }
  }
  for (const Module& module : draft.startup_modules) {
    if (draft.is_local() && !draft.startups_run.contains(module.id)) {
      for (const auto& [name, setting] : module.inputs)
        setting.without_effect("no machine of the cluster runs " + module.id);
    }
  }
  return std::move(draft.cluster);
}

const std::vector<ModuleKind>& module_kinds() {
  static const std::vector<ModuleKind> kinds{controller_kind(),
                                             login_kind(),
                                             node_set_kind(),
                                             partition_kind(),
                                             vpc_kind(),
                                             existing_vpc_kind(),
                                             multivpc_kind(),
                                             rdma_vpc_kind(),
                                             firewall_rules_kind(),
                                             service_access_kind(),
                                             filestore_kind(),
                                             lustre_kind(),
                                             bucket_kind(),
                                             nfs_server_kind(),
                                             existing_storage_kind(),
                                             startup_script_kind(),
                                             custom_image_kind(),
                                             service_account_kind(),
                                             service_enablement_kind()};
  return kinds;
}

}  // namespace hostler::blueprint
