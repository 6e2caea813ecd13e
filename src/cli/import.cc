#include <fmt/core.h>

#include "cli/output.h"
#include "cli/submit.h"
#include "proto/recovery.pb.h"
#include "spec/cloud_names.h"

namespace hostler::cli {

int import_cluster(const Options& options) {
  const std::string& name = options.cluster;
  if (lower(trim(options.overrides.provider)) == kGceProvider) {
    remark(
        "If this computer has no key to the controller, the controller is restarted to let one in. Running jobs go "
        "on.");
    if (!options.approved) confirm();
  }
  const Client client(options);
  const auto imported = client.ask<rpc::Imported>(
      {"POST", cluster_path(name, "import"), {{"provider", options.overrides.provider}, {"host", options.host}}});
  const Client within = client.within(imported.project(), imported.location());
  if (imported.trusts_director()) {
    if (!print_structured(within.get<api::Cluster>(cluster_path(name)), options.format))
      fmt::print("Imported cluster {0}. Log in with: hostler ssh {0}\n", name);
    return 0;
  }
  remark(fmt::format("Imported cluster {}. It takes a deploy to let this computer's SSH key in.", name));
  api::DeployRequest request;
  *request.mutable_cluster() = imported.spec();
  request.set_project(imported.project());
  request.set_location(imported.location());
  Options as_deployed = options;
  as_deployed.skip_scripts = imported.skip_scripts();
  return submit(within, request, {}, as_deployed);
}

}  // namespace hostler::cli
