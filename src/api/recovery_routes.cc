#include "api/call.h"
#include "api/cloud_routes.h"
#include "api/identity.h"
#include "base/json.h"
#include "spec/cloud_names.h"
#include "spec/defaults.h"
#include "spec/hosts.h"

namespace hostler::api {
namespace {

// These read and write the director's own files, and a backup has all of a cluster's keys.
void require_own_user(const Call& call) {
  if (call.peer.way == Peer::Way::kSocket) return;
  throw Error(ErrorKind::kDenied, "only the director's own user can do this, on its machine",
              "Run it there, without HOSTLER_URL.");
}

fs::path file_asked(Call& call) {
  require_own_user(call);
  fs::path file = from_json<rpc::BackupFile>(call.request.body).path();
  if (!file.is_absolute()) throw Error(ErrorKind::kInvalid, "path must be absolute");
  call.audit.set_detail(file);
  return file;
}

HttpResponse back_up(Call& call) {
  const fs::path file = file_asked(call);
  return ok(call.backend.recovery.back_up(*call.cluster(), file));
}

HttpResponse restore(Call& call) {
  const fs::path file = file_asked(call);
  if (!call.flag("dryRun"))
    return ok(call.began(call.backend.recovery.restore(file, owner_identity(call.backend.home))));
  call.audit.clear_action();
  return ok(call.backend.recovery.inspect(file));
}

resolved::Cluster sketch_asked(Call& call) {
  const std::string host(trim(call.text("host")));
  const std::string provider = lower(trim(call.text("provider")));
  if (provider == kHostsProvider ? host.empty() : !host.empty() && !provider.empty())
    throw Error(ErrorKind::kInvalid, "a controller's host is named for the provider hosts, and for no other");
  if (provider == kGceProvider) {
    if (const std::optional<Cluster> marked = cluster_from_marks(call)) return marked->resolved();
    return call.cluster()->cluster.resolved();
  }
  if (!provider.empty() && provider != kLocalProvider && provider != kHostsProvider)
    throw Error(ErrorKind::kInvalid, "there is no provider " + quote(provider));
  resolved::Cluster sketch;
  sketch.set_name(call.part("cluster"));
  sketch.set_provider(host.empty() ? kLocalProvider : kHostsProvider);
  if (!host.empty()) sketch.mutable_controller()->add_hosts()->set_destination(host);
  return sketch;
}

HttpResponse import_cluster(Call& call) {
  require_own_user(call);
  call.audit.set_target(call.part("cluster"));
  return ok(call.backend.recovery.take_back(sketch_asked(call), owner_identity(call.backend.home)));
}

}  // namespace

void add_recovery_routes(std::vector<Route>& routes) {
  const std::string cluster = kOwnClusterPrefix;
  routes.push_back({"POST", cluster + "backups", ADMIN, "clusters.backup", {"project", "location"}, back_up});
  routes.push_back({"POST", fmt::format("{}restores", kOwnPrefix), ADMIN, "clusters.restore", {"dryRun"}, restore});
  routes.push_back({"POST",
                    cluster + "import",
                    ADMIN,
                    "clusters.import",
                    {"provider", "host", "project", "location"},
                    import_cluster});
}

}  // namespace hostler::api
