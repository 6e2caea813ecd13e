#include "cli/deployments.h"
#include "cli/submit.h"

namespace hostler::cli {

int deploy(const Options& options) {
  ClusterFile file = read_cluster_file(options.file, options.overrides);
  if (file.is_blueprint && !fit_to_deployment(file, options)) return 0;
  api::DeployRequest request;
  *request.mutable_cluster() = file.spec;
  return submit(Client(options), std::move(request), file.notes, options);
}

}  // namespace hostler::cli
