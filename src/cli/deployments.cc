#include "cli/deployments.h"

#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "cli/plan_text.h"
#include "formats/blueprint/groups.h"

namespace hostler::cli {
namespace {

// The director takes a cluster's name or its deployment's.
std::optional<model::Cluster> find_spec(const Client& client, const std::string& name) {
  try {
    return client.get<api::Cluster>(cluster_path(name), {{"storedOnly", "true"}}).spec();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kNotFound) return std::nullopt;
    throw;
  }
}

}  // namespace

bool fit_to_deployment(ClusterFile& file, const Options& options) {
  const blueprint::Flags& flags = options.overrides.blueprint;
  const std::string deployment = file.spec.deployment().name();
  const Client client = Client(options).within(file.spec.project(), options.location);
  std::optional<model::Cluster> stored = find_spec(client, file.spec.name());
  if (stored && stored->name() != file.spec.name()) stored.reset();
  // The director refuses it, and says how to name this one.
  if (stored && stored->has_deployment() && stored->deployment().name() != deployment) return true;
  if (!stored && options.overrides.name.empty()) {
    if (const auto other = find_spec(client, deployment); other && other->deployment().name() == deployment) {
      throw Error(ErrorKind::kInvalid,
                  fmt::format("deployment {} is the cluster {}, and a cluster cannot be renamed to {}", deployment,
                              other->name(), file.spec.name()),
                  fmt::format("Pass --name {}, or choose another deployment_name.", other->name()));
    }
  }

  if (!blueprint::choose_groups(file, stored, flags)) {
    for (const std::string& note : file.notes) remark(note_text(note));
    fmt::print("Nothing to deploy yet.\n");
    return false;
  }
  if (!stored || flags.overwrite || flags.force || same_message(*stored, file.spec)) return true;
  const std::string cause =
      stored->has_deployment()
          ? fmt::format("deployment {} exists, and this would change it", deployment)
          : fmt::format("there is a cluster {} that is not from a blueprint, and this would change it", stored->name());
  if (!options.dry_run) throw Error(ErrorKind::kInvalid, cause, "Pass -w to do that; --dry-run shows the plan.");
  file.notes.push_back(cause + ", which needs -w");
  return true;
}

}  // namespace hostler::cli
