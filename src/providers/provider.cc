#include "providers/provider.h"

#include "base/error.h"
#include "base/machine_layout.h"
#include "providers/local/holder_client.h"
#include "providers/local/local_provider.h"
#include "providers/local/network.h"

namespace hostler {

std::unique_ptr<Provider> make_provider(const resolved::Cluster& cluster, const ProviderSite& site) {
  if (cluster.provider() != "local") throw Error(ErrorKind::kInvalid, "unknown provider " + quote(cluster.provider()));
  return std::make_unique<local::LocalProvider>(cluster, site);
}

std::unique_ptr<Fleet> make_fleet() { return std::make_unique<local::HolderClient>(layout::kFleetSocket); }

std::string machine_address(int number) { return local::sandbox_address(number); }

}  // namespace hostler
