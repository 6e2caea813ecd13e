#include "api/cloud_routes.h"

#include <fmt/core.h>

#include "providers/gce/marked_clusters.h"
#include "providers/gce/survey.h"
#include "spec/cloud_names.h"
#include "spec/defaults.h"
#include "spec/hosts.h"

namespace hostler::api {
namespace {

// Empty for any.
std::string provider_asked(const Call& call) {
  std::string provider = lower(trim(call.text("provider")));
  if (provider.empty() || provider == kLocalProvider || provider == kHostsProvider || provider == kGceProvider)
    return provider;
  throw Error(ErrorKind::kInvalid,
              fmt::format("there is no provider {}; there are local, hosts and gce", quote(provider)));
}

// The director looks with its own credentials, so the caller must be one who could deploy there.
std::string cloud_project(Call& call) {
  std::string project = call.project();
  if (project.empty()) throw Error(ErrorKind::kInvalid, "looking in Google Cloud needs a project", "Pass --project.");
  require_sound_scope({project});
  model::Cluster spec;
  spec.set_provider(kGceProvider);
  require_may_use(call.caller, spec, project, call.backend.team.value_or(TeamSettings()));
  call.audit.set_project(project);
  return project;
}

}  // namespace

void consult_marks(Call& call, ClusterList& list) {
  const std::string provider = provider_asked(call);
  if (provider.empty()) return;
  auto& clusters = *list.mutable_clusters();
  const auto others = std::ranges::remove_if(clusters, [&](const Cluster& one) { return one.provider() != provider; });
  clusters.erase(others.begin(), others.end());
  if (provider != kGceProvider || call.project().empty()) return;
  if (!call.text("filter").empty())
    throw Error(ErrorKind::kInvalid, "a filter needs the clusters' specs, which the marks in the cloud do not hold");
  for (Cluster& marked : gce::marked_clusters(cloud_project(call))) {
    if (const auto known = std::ranges::find(clusters, marked.uid(), &Cluster::uid); known != clusters.end()) {
      *known->mutable_cloud_resources() = marked.cloud_resources();
    } else if (call.ref().covers(marked.project(), marked.location())) {
      marked.clear_resolved();
      marked.clear_storage();
      clusters.Add(std::move(marked));
    }
  }
}

std::optional<Cluster> cluster_from_marks(Call& call) {
  const std::string provider = provider_asked(call);
  if (provider.empty()) return std::nullopt;
  const ClusterRef ref = call.ref();
  try {
    const std::string own = call.cluster()->cluster.resolved().provider();
    if (own == provider) return std::nullopt;
    if (provider != kGceProvider)
      throw Error(ErrorKind::kNotFound, fmt::format("{} is on the provider {}, not {}", ref.name, own, provider));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound || provider != kGceProvider) throw;
  }
  std::vector<Cluster> found = gce::marked_clusters(cloud_project(call));
  std::erase_if(found, [&](const Cluster& one) { return one.name() != ref.name && one.uid() != ref.name; });
  if (found.size() == 1) return found.front();
  const std::string listing = fmt::format("`hostler list --provider gce --project {}`", ref.project);
  if (found.empty()) {
    throw Error(ErrorKind::kNotFound,
                fmt::format("nothing in {} has the mark of a cluster {}", ref.project, quote(ref.name)),
                listing + " shows what is there.");
  }
  throw Error(ErrorKind::kInvalid,
              fmt::format("{} clusters called {} have left something in {}", found.size(), ref.name, ref.project),
              "Name one by its id, which " + listing + " shows.");
}

FindingList check_cloud_project(Call& call) {
  resolved::Cluster bare;
  bare.set_project(cloud_project(call));
  FindingList list;
  for (Finding& finding : gce::check_project(bare)) *list.add_findings() = std::move(finding);
  return list;
}

}  // namespace hostler::api
