#include "cli/submit.h"
#include "formats/gcloud/flag_spec.h"

namespace hostler::cli {

int create(const Options& options) {
  const Client client(options);
  const ClusterRef ref{client.default_project(), options.location, options.cluster};
  const gcloud::FlagSpec made = gcloud::created(options.gcloud, ref, options.overrides.provider);

  api::DeployRequest request;
  request.set_intent(api::DeployRequest::CREATE);
  request.set_project(ref.project);
  request.set_location(made.location);
  *request.mutable_cluster() = made.spec;
  return submit(client, std::move(request), made.notes, options);
}

}  // namespace hostler::cli
