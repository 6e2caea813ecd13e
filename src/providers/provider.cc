#include "providers/provider.h"

#include <sys/utsname.h>

#include "base/error.h"
#include "base/process.h"
#include "providers/gce/gce_provider.h"
#include "providers/gce/survey.h"
#include "providers/hosts/hosts_provider.h"
#include "providers/hosts/survey.h"
#include "providers/local/holder_client.h"
#include "providers/local/host_type.h"
#include "providers/local/image.h"
#include "providers/local/local_provider.h"
#include "providers/local/prerequisites.h"
#include "spec/cloud.h"

namespace hostler {

std::unique_ptr<Provider> make_provider(const resolved::Cluster& cluster, const ProviderSite& site) {
  if (is_of_hosts(cluster)) return std::make_unique<hosts::HostsProvider>(cluster, site);
  if (cluster.has_cloud()) return std::make_unique<gce::GceProvider>(cluster, site);
  if (cluster.provider() != "local") throw Error(ErrorKind::kInvalid, "unknown provider " + quote(cluster.provider()));
  return std::make_unique<local::LocalProvider>(cluster, site);
}

api::Finding make_finding(const std::string& check, bool ok, const std::string& message, const std::string& remedy) {
  api::Finding result;
  result.set_check(check);
  result.set_ok(ok);
  result.set_message(message);
  result.set_remedy(remedy);
  return result;
}

std::vector<api::Finding> check_provider(const resolved::Cluster* cluster, const ProviderSite& site) {
  if (cluster == nullptr) return local::check_prerequisites(local::this_host(site), {.thorough = true});
  if (is_of_hosts(*cluster)) return hosts::check_prerequisites();
  if (cluster->has_cloud()) return gce::check_tools(*cluster, site);
  return local::check_prerequisites(
      local::this_host(site),
      {.internet = cluster->internet(), .ansible = local::runs_ansible(*cluster), .image = !cluster->image().empty()});
}

Survey survey(resolved::Cluster& wanted, const SurveyRequest& request, const ProviderSite& site) {
  if (is_of_hosts(wanted)) return hosts::survey_hosts(wanted, request, site);
  if (wanted.has_cloud()) return gce::survey(wanted, request, site);
  Survey found = local::survey_image(wanted, request.before == nullptr);
  std::ranges::copy(local::survey_host_type(wanted, request.before).warnings, std::back_inserter(found.warnings));
  return found;
}

model::Cluster complete_spec(const model::Cluster& spec, const resolved::Cluster* before) {
  return is_for_gce(spec) ? gce::with_reserved_types(spec, before) : spec;
}

std::optional<fs::path> program_for(const std::string& architecture, const ProviderSite& site) {
  utsname system{};
  uname(&system);
  if (architecture == replace_all(system.machine, "aarch64", "arm64")) return site.program;
  fs::path sibling = own_program().parent_path() / ("hostler-" + architecture);
  return fs::exists(sibling) ? std::optional(std::move(sibling)) : std::nullopt;
}

}  // namespace hostler
