#include <absl/strings/str_cat.h>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/members.h"

namespace hostler::blueprint {
namespace {

Object read_login(const Module& module, Draft& draft) {
  const std::string name = replace_all(module["name_prefix"].text(), "_", "-");
  module["name_prefix"].without_effect("login nodes are called CLUSTER-login-001 and so on");
  enrol(name, module, draft.logins);
  return {
      {"login_nodes", List(1, Object{{"group_name", name}, {"num_instances", module["num_instances"].integer(1)}})}};
}

}  // namespace

void add_login_nodes(const Draft::Member& member, const Duties& duties, Draft& draft) {
  const Module& module = member.module;
  const std::string path = "orchestrator.slurm.loginNodes";
  module.makes(path);
  model::SlurmLoginNodes& login = *draft.cluster.mutable_orchestrator()->mutable_slurm()->mutable_login_nodes();
  fit_out_head(module, "login_", duties, path, login, draft);
  login.set_count(module["num_instances"].fills(path + ".count").integer(1));
  if (login.count() == 0) {
    module["num_instances"].unsupported("a cluster has at least one login node");
    login.set_count(1);
  }
  if (const std::string zone = module["zone"].fills(path + ".zone").text(); zone != draft.cluster.zone())
    login.set_zone(zone);
  login.set_enable_os_login(!login.instance_options().disable_os_login());
  login.mutable_instance_options()->clear_disable_os_login();
}

ModuleKind login_kind() {
  return {
      .source = "community/modules/scheduler/schedmd-slurm-gcp-v6-login",
      .inputs = words(absl::StrCat(
          kInstanceInputs, "name_prefix num_instances disable_smt enable_login_public_ips disable_login_public_ips")),
      .list_inputs = words(absl::StrCat(kInstanceListInputs, "static_ips")),
      .id_input = "name_prefix",
      .outputs = {"login_nodes"},
      .must_be_used = true,
      .read = read_login};
}

}  // namespace hostler::blueprint
