#include "cli/submit.h"

namespace hostler::cli {

int deploy(const Options& options) {
  const ClusterFile file = read_cluster_file(options.file, options.overrides);
  api::DeployRequest request;
  *request.mutable_cluster() = file.spec;
  return submit(Client(options), std::move(request), file.notes, options);
}

}  // namespace hostler::cli
