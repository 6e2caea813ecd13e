#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <fmt/core.h>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/members.h"
#include "spec/checker.h"
#include "spec/defaults.h"

namespace hostler::blueprint {
namespace {

constexpr const char* kAppsPath = "/opt/apps";

std::string cluster_name(const Module& module, const Draft& draft) {
  constexpr size_t kLongestShortened = 10;
  constexpr size_t kLongestGiven = 20;
  std::string name = lower(module["deployment_name"].text(draft.deployment.name));
  if (const Setting& given = module["slurm_cluster_name"].fills("name"); !given.text().empty()) {
    if (given.text().size() > kLongestGiven) given.refuse(fmt::format("is longer than {} characters", kLongestGiven));
    return given.text();
  }
  module["deployment_name"].fills("name");
  name.erase(name.begin(), std::ranges::find_if(name, absl::ascii_isalpha));
  std::erase_if(name, [](char c) { return !absl::ascii_isalnum(c); });
  if (name.empty())
    module["deployment_name"].refuse("has no letter to start the cluster's name; set slurm_cluster_name");
  return name.substr(0, kLongestShortened);
}

// Those that the list names, in the blueprint's order.
std::vector<const Draft::Member*> admit(const Setting& list, const char* key, std::vector<Draft::Member>& members) {
  std::map<std::string, Draft::Member*> by_name;
  for (Draft::Member& member : members) by_name[member.name] = &member;
  for (const Setting& entry : list.items()) {
    entry.value();
    // One that was written out has settings that no reader has seen.
    const auto found = entry.peek()[key].origin() ? by_name.end() : by_name.find(entry[key].text());
    if (found == by_name.end()) {
      entry.unsupported("it must be the output of a module, and cannot be written out here");
    } else {
      found->second->joined = true;
    }
  }
  std::vector<const Draft::Member*> joined;
  for (const Draft::Member& member : members) {
    if (member.joined) joined.push_back(&member);
  }
  return joined;
}

// What every machine mounts. /home is shared in any case.
Mounts read_common_mounts(const Module& module, Draft& draft) {
  Mounts mounts = read_mounts(module["network_storage"], module, draft);
  const auto lacks = [&](const char* point) {
    return std::ranges::none_of(mounts, [&](const auto& mount) { return mount.part.local_mount() == point; });
  };
  const Setting opposite = retired(module["disable_default_mounts"], draft, "enable_default_mounts");
  if (!module["enable_default_mounts"].flag(!opposite.flag())) {
    if (lacks(kHomePath)) draft.deployment.note("the controller shares /home although the default mounts are off");
  } else if (lacks(kAppsPath)) {
    model::StorageConfig apps;
    apps.set_id(storage_for({"", kAppsPath, "nfs"}, module, kAppsPath, draft));
    apps.set_local_mount(kAppsPath);
    mounts.push_back({apps, module["enable_default_mounts"]});
  }
  return mounts;
}

// Slurm runs them in the order of their file names.
void read_job_scripts(const Setting& list, const std::string& path, const Draft& draft, TextList& scripts) {
  std::multimap<std::string, Setting> by_name;
  for (const Setting& script : list.items()) by_name.emplace(required(script["filename"]).text(), script);
  for (const auto& [name, script] : by_name) {
    if (script["content"].given() == script["source"].given()) script.refuse("needs either content or source");
    script.fills(element("orchestrator.slurm." + path, scripts.size()));
    const std::string text = draft.deployment.read_file(script["source"]).value_or(script["content"].text());
    if (make_runner(model::Runner::SHELL, name, text).content() != text) script.refuse("must be a script, in UTF-8");
    scripts.Add(std::string(text));
  }
}

void read_hooks(const Module& module, const Draft& draft, model::SlurmOrchestrator& slurm) {
  read_job_scripts(module["prolog_scripts"], "prologBashScripts", draft, *slurm.mutable_prolog_bash_scripts());
  read_job_scripts(module["epilog_scripts"], "epilogBashScripts", draft, *slurm.mutable_epilog_bash_scripts());
  read_job_scripts(module["task_prolog_scripts"], "taskPrologBashScripts", draft,
                   *slurm.mutable_task_prolog_bash_scripts());
  read_job_scripts(module["task_epilog_scripts"], "taskEpilogBashScripts", draft,
                   *slurm.mutable_task_epilog_bash_scripts());
  slurm.set_external_prolog_epilog(module["enable_external_prolog_epilog"].flag());
}

void read_own_machine(const Module& module, const Mounts& mounts, Draft& draft) {
  module.makes("controller");
  model::Controller& controller = *draft.cluster.mutable_controller();
  fit_out_head(module, "controller_",
               {mounts, read_script(module["controller_startup_script"], "controller-startup.sh", draft),
                module["controller_startup_scripts_timeout"]},
               "controller", controller, draft);
  const Setting& disk = draft.cloud_only(module["controller_state_disk"], "disks").fills("controller.stateDisk");
  if (!disk.is_explicit_null()) {
    controller.mutable_state_disk()->set_type(disk["type"].text("pd-ssd"));
    controller.mutable_state_disk()->set_size_gb(disk["size"].integer(50));
  }
  const std::string stack = draft.cloud_only(module["subnetwork_stack_type"], "networks but its own").text();
  if (stack != "IPV4_ONLY") controller.mutable_instance_options()->mutable_network_interfaces(0)->set_stack_type(stack);
}

void add_logins(const Module& module, Mounts mounts, Draft& draft) {
  const Mounts own = read_mounts(module["login_network_storage"], module, draft);
  mounts.insert(mounts.end(), own.begin(), own.end());
  const auto logins = admit(module["login_nodes"], "group_name", draft.logins);
  if (!logins.empty()) {
    add_login_nodes(*logins.front(),
                    {mounts, read_script(module["login_startup_script"], "login-startup.sh", draft),
                     module["login_startup_scripts_timeout"]},
                    draft);
    for (size_t i = 1; i < logins.size(); ++i) {
      logins[i]->module.unsupported("a cluster has one group of login nodes; raise num_instances of " +
                                    logins[0]->module.id);
    }
    return;
  }
  draft.deployment.note("the blueprint has no login node, so the cluster gets a small one");
  without_effect(module, "login_startup_script login_startup_scripts_timeout", "the blueprint has no login node");
  const std::string path = "orchestrator.slurm.loginNodes";
  module.makes(path);
  add_mounts(mounts, path,
             *draft.cluster.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes()->mutable_storage_configs());
}

void add_compute(const Module& module, const Mounts& mounts, Draft& draft) {
  const Setting script = retired(module["compute_startup_script"], draft, "a nodeset's startup_script");
  const Duties duties{mounts, read_script(script, "compute-startup.sh", draft),
                      module["compute_startup_scripts_timeout"]};
  for (const auto* member : admit(module["nodeset"], "nodeset_name", draft.node_sets))
    add_node_set(*member, duties, draft);
  for (const auto* member : admit(module["partitions"], "partition_name", draft.partitions))
    add_partition(*member, draft);
  model::SlurmOrchestrator& slurm = *draft.cluster.mutable_orchestrator()->mutable_slurm();
  if (slurm.node_sets().empty()) duties.timeout.without_effect("the blueprint has no node set");
  if (slurm.default_partition().empty() && slurm.partitions_size() > 1) {
    slurm.set_default_partition(slurm.partitions(0).id());
    draft.deployment.note(fmt::format("no partition is marked as the default, so {} is", slurm.default_partition()));
  }
}

void mark_the_rest(const Module& module, const Draft& draft) {
  without_effect(module, "create_bucket bucket_name bucket_dir slurm_bucket_kms_key munge_mount slurm_key_mount",
                 "hostler hands Slurm's files and keys to the machines itself");
  without_effect(module, "enable_debug_logging extra_logging_flags enable_devel endpoint_versions gcloud_path_override",
                 "it steers Cluster Toolkit's own scripts");
  without_effect(module, "enable_chs_gpu_health_check_prolog enable_chs_gpu_health_check_epilog",
                 "hostler itself checks GPUs before every job and every minute");
  without_effect(module, "enable_cleanup_compute", "hostler always deletes a cluster's nodes with it");
  without_effect(module, "controller_ha_type backup_zone", "a cluster has one controller");
  unsupported(module, "enable_backup_controller", "a cluster has one controller");
  unsupported(module, "cloudsql", "the controller keeps Slurm's accounting in a database of its own");
  unsupported(module, "nodeset_tpu nodeset_dyn", "hostler has no TPU nodes, and none that register themselves");
  unsupported(module, "enable_slurm_gcp_plugins", "hostler does not run Cluster Toolkit's plugins");
  const auto cloud_feature = [&](const char* inputs, const std::string& what) {
    if (!draft.is_local()) return unsupported(module, inputs, "hostler has no " + what);
    for (const std::string& input : words(inputs)) draft.cloud_only(module[input], what);
  };
  cloud_feature("enable_bigquery_load", "export to BigQuery");
  cloud_feature("controller_project_id controller_network_attachment", "controller in another project");
  if (module["universe_domain"].text("googleapis.com") != "googleapis.com")
    cloud_feature("universe_domain", "other domains of Google's APIs");
}

Object read_controller(const Module& module, Draft& draft) {
  if (std::exchange(draft.has_controller, true)) {
    module.unsupported("a deployment is one cluster, and an earlier module is its controller");
    return {};
  }
  model::Cluster& cluster = draft.cluster;
  cluster.set_name(cluster_name(module, draft));
  module["project_id"].fills("project");
  cluster.set_project(project_of(module, draft));
  cluster.set_zone(module["zone"].fills("zone").text());
  read_text_map(draft.deployment.variable("labels"), *cluster.mutable_labels());

  const Mounts mounts = read_common_mounts(module, draft);
  read_own_machine(module, mounts, draft);
  add_logins(module, mounts, draft);
  add_compute(module, mounts, draft);
  model::SlurmOrchestrator& slurm = *cluster.mutable_orchestrator()->mutable_slurm();
  read_hooks(module, draft, slurm);
  read_slurm_settings(module, draft);
  if (module["enable_slurm_auth"].flag()) slurm.set_auth(model::SlurmOrchestrator::SLURM);
  mark_the_rest(module, draft);

  List logins;
  for (int i = 1; i <= std::clamp<int64_t>(slurm.login_nodes().count(), 1, 100); ++i) {
    logins.emplace_back(Object{{"name", fmt::format("{}-login-{:03}", cluster.name(), i)}});
  }
  return {{"slurm_cluster_name", cluster.name()},
          {"slurm_controller_instance", Object{{"name", cluster.name() + "-controller"}, {"zone", cluster.zone()}}},
          {"slurm_login_instances", logins},
          {"instructions", fmt::format("Log in with `hostler ssh {}`.", cluster.name())}};
}

}  // namespace

void enrol(const std::string& name, const Module& module, std::vector<Draft::Member>& members) {
  const auto other = std::ranges::find(members, name, &Draft::Member::name);
  if (other == members.end()) return members.push_back({name, module});
  module.refuse(fmt::format("its name comes to {}, and so does that of {}; rename one", quote(name), other->module.id));
}

ModuleKind controller_kind() {
  return {.source = "community/modules/scheduler/schedmd-slurm-gcp-v6-controller",
          .inputs = words(
              absl::StrCat(kInstanceInputs,
                           "deployment_name slurm_cluster_name create_bucket bucket_name bucket_dir "
                           "enable_backup_controller controller_ha_type backup_zone controller_state_disk "
                           "enable_debug_logging extra_logging_flags enable_cleanup_compute enable_bigquery_load "
                           "enable_slurm_auth cloud_parameters enable_default_mounts slurmdbd_conf_tpl slurm_conf_tpl "
                           "slurm_conf_template cgroup_conf_tpl controller_startup_script "
                           "controller_startup_scripts_timeout login_startup_script login_startup_scripts_timeout "
                           "compute_startup_scripts_timeout enable_chs_gpu_health_check_prolog "
                           "enable_chs_gpu_health_check_epilog enable_external_prolog_epilog cloudsql universe_domain "
                           "endpoint_versions gcloud_path_override enable_devel disable_default_mounts "
                           "enable_slurm_gcp_plugins compute_startup_script slurm_bucket_kms_key disable_smt "
                           "enable_controller_public_ips disable_controller_public_ips subnetwork_stack_type "
                           "controller_project_id controller_network_attachment munge_mount slurm_key_mount")),
          .list_inputs = words(absl::StrCat(kInstanceListInputs,
                                            "login_nodes nodeset nodeset_tpu nodeset_dyn partitions network_storage "
                                            "login_network_storage prolog_scripts epilog_scripts task_prolog_scripts "
                                            "task_epilog_scripts static_ips")),
          .outputs = words("slurm_cluster_name slurm_controller_instance slurm_login_instances slurm_bucket_path "
                           "slurm_bucket_name slurm_bucket slurm_bucket_dir munge_deprecation_warning instructions"),
          .read = read_controller};
}

}  // namespace hostler::blueprint
