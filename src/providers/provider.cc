#include "providers/provider.h"

#include "base/error.h"
#include "base/machine_layout.h"
#include "providers/local/holder_client.h"
#include "providers/local/local_provider.h"
#include "providers/local/network.h"
#include "providers/local/prerequisites.h"

namespace hostler {

std::unique_ptr<Provider> make_provider(const resolved::Cluster& cluster, const ProviderSite& site) {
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
  return local::check_prerequisites(
      local::this_host(site), {.internet = cluster != nullptr && cluster->internet(), .thorough = cluster == nullptr});
}

std::unique_ptr<Fleet> make_fleet() { return std::make_unique<local::HolderClient>(layout::kFleetSocket); }

std::string machine_address(int number) { return local::sandbox_address(number); }

}  // namespace hostler
