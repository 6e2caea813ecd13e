#include "cli/submit.h"
#include "director/plan.h"
#include "formats/gcloud/flag_spec.h"

namespace hostler::cli {

int update(const Options& options) {
  const Client client(options);
  const auto stored = client.get<api::Cluster>(cluster_path(options.cluster), {{"storedOnly", "true"}});
  const ClusterRef ref{stored.project(), stored.location(), stored.name()};

  api::DeployRequest request;
  request.set_intent(api::DeployRequest::UPDATE);
  request.set_project(ref.project);
  request.set_location(ref.location);
  // The edit is of what was read, so it must not undo a change that came between.
  request.set_base(director::base_of(stored.resolved(), stored.update_time()));
  *request.mutable_cluster() = gcloud::updated(stored.spec(), options.gcloud, ref, options.overrides.provider);
  return submit(client, std::move(request), {}, options);
}

}  // namespace hostler::cli
