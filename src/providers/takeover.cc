#include "providers/takeover.h"

#include <fmt/core.h>

#include "base/json.h"
#include "net/socket.h"
#include "proto/holder.pb.h"
#include "providers/gce/controller.h"
#include "providers/local/local_provider.h"
#include "spec/machines.h"

namespace hostler {
namespace {

rpc::HolderSettings stored_settings(const std::string& uid, const ProviderSite& site) {
  return from_json<rpc::HolderSettings>(read_file(local::director_view(site.home, uid).settings()));
}

void find_local(resolved::Cluster& sketch, const ProviderSite& site,
                const std::function<bool(const std::string& uid)>& is_known) {
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(site.home / "clusters", none)) {
    const std::string uid = entry.path().filename();
    if (!connect_unix(local::director_view(site.home, uid).steward_socket())) continue;
    if (stored_settings(uid, site).controller() != controller_name(sketch)) continue;
    sketch.set_uid(uid);
    if (!is_known(uid)) return;
  }
  if (!sketch.uid().empty()) return;
  throw Error(ErrorKind::kNotFound, fmt::format("no cluster {} runs in {}", quote(sketch.name()), site.home.string()),
              "For one elsewhere, pass --host, or --provider gce and --project.");
}

}  // namespace

void find_controller(resolved::Cluster& sketch, const ProviderSite& site,
                     const std::function<bool(const std::string& uid)>& is_known) {
  if (is_of_hosts(sketch)) return;
  if (!sketch.has_cloud()) return find_local(sketch, site, is_known);
  gce::Project bare(sketch);
  sketch.mutable_controller()->set_zone(gce::find_controllers_zone(bare));
  sketch.mutable_controller()->mutable_cloud();
  gce::Project project(sketch);
  gce::Controller(project, gce::folder_of(sketch, site)).let_director_in([](const std::string&) {});
}

void confine_to(const resolved::Cluster& sketch, resolved::Cluster& told, const ProviderSite& site) {
  if (told.name() != sketch.name())
    throw Error(ErrorKind::kNotFound, fmt::format("that is the controller of {}", quote(told.name())));
  bool fits = told.provider() == sketch.provider() && told.has_cloud() == sketch.has_cloud();
  if (is_of_hosts(sketch)) {
    fits = fits && told.controller().hosts_size() == 1;
    // This computer may have another name for it.
    if (fits) told.mutable_controller()->mutable_hosts(0)->set_destination(sketch.controller().hosts(0).destination());
  } else if (sketch.has_cloud()) {
    fits = fits && told.uid() == sketch.uid() && told.project() == sketch.project();
    gce::Endpoints::of(sketch.cloud()).store_in(*told.mutable_cloud());
  } else {
    fits = fits && told.uid() == sketch.uid() &&
           same_message(local::holder_settings(told), stored_settings(sketch.uid(), site));
  }
  if (!fits) throw Error(ErrorKind::kFailed, "the controller's copy of the record is not that of its cluster");
}

}  // namespace hostler
