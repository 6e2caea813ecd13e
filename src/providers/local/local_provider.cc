#include "providers/local/local_provider.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "base/side_effect.h"
#include "net/socket.h"
#include "providers/local/host_type.h"
#include "providers/local/id_map.h"
#include "providers/local/image.h"
#include "spec/machines.h"
#include "spec/places.h"

namespace hostler::local {

rpc::HolderSettings holder_settings(const resolved::Cluster& cluster) {
  rpc::HolderSettings settings;
  settings.set_controller(controller_name(cluster));
  *settings.mutable_storage() = cluster.storage();
  *settings.mutable_host_mounts() = cluster.host_mounts();
  settings.set_internet(cluster.internet());
  settings.set_image(cluster.image());
  return settings;
}

LocalProvider::LocalProvider(resolved::Cluster cluster, const ProviderSite& site)
    : cluster_(std::move(cluster)),
      site_(site),
      folder_(director_view(site.home, cluster_.uid())),
      holder_(folder_.fleet_socket()) {}

bool LocalProvider::holder_runs() const { return lock_holder(folder_.holder_lock()).has_value(); }

std::vector<Step> LocalProvider::steps(const StewardCalls& steward) {
  std::vector<Step> steps{{"network", "Network", {}, [this](const Report&) { create_network(); }}};
  for (const resolved::Storage& storage : cluster_.storage()) {
    steps.push_back(
        {"storage/" + storage.id(), "Storage " + storage.id(), {steps.back().id}, [this, &storage](const Report&) {
           create_storage(storage);
         }});
  }
  steps.push_back({kControllerStep, "Controller", {steps.back().id}, [this, steward](const Report&) {
                     start_controller();
                     steward.apply(cluster_);
                   }});
  return steps;
}

void LocalProvider::start_controller() {
  rpc::MachineRequest request;
  request.set_name(controller_name(cluster_));
  request.set_role(rpc::CONTROLLER);
  request.set_address(machine_address(0));
  *request.mutable_mounts() = machine_mounts(cluster_.controller());
  holder_.create_machine(request);
}

bool LocalProvider::needs_start() {
  if (connect_unix(steward_socket())) return false;
  try {
    return !holder_runs() || std::ranges::none_of(holder_.list_machines(), [&](const rpc::Machine& machine) {
      return machine.running() && machine.name() == controller_name(cluster_);
    });
  } catch (const Error&) {
    return true;
  }
}

std::string LocalProvider::controller_console() { return holder_.read_console(controller_name(cluster_)); }

void LocalProvider::make_folders() const {
  make_folder(folder_.root.parent_path(), 0700);
  make_folder(folder_.root, 0777);
  make_folder(folder_.root / "storage", 0755);
  make_folder(folder_.existing_storage, 0755);
}

void LocalProvider::create_network() {
  make_folders();
  if (!fs::exists(folder_.layout())) write_file(folder_.layout(), to_json(data_centre_layout(cluster_)));
  const std::string devices = join(gpu_devices(cluster_), "\n");
  if (read_file_if_present(folder_.gpu_devices()).value_or("") != devices) write_file(folder_.gpu_devices(), devices);
  if (const std::string json = to_json(holder_settings(cluster_)); read_file_if_present(folder_.settings()) != json) {
    write_file(folder_.settings(), json);
  }

  // The machines of a holder from before this folder cannot change their program.
  if (holder_runs() && fs::exists(folder_.program())) provide_program(folder_);

  // A holder that was just killed keeps its lock for a moment, so it may take a second launch.
  int launches = 0;
  const bool answers = poll_until(30s, [&] {
    if (holder_runs()) return static_cast<bool>(connect_unix(folder_.fleet_socket()));
    if (launches++ == 2) {
      throw Error(ErrorKind::kFailed, "the cluster's holder process ended: " + tail_file(folder_.log(), 5),
                  "Run `hostler doctor`.");
    }
    if (!cluster_.image().empty()) require_root_folder(cluster_.image());
    const SideEffect effect("launch the holder");
    const RunResult launch = run({.argv = {site_.program, "internal", "launch", site_.home, cluster_.uid()}});
    if (!launch.ok) throw Error(ErrorKind::kFailed, printable(trim(launch.err)), "Run `hostler doctor`.");
    return false;
  });
  if (!answers) throw Error(ErrorKind::kTransient, "the cluster's holder process does not answer");
}

void LocalProvider::create_storage(const resolved::Storage& storage) {
  const SideEffect effect("make the storage " + storage.id());
  make_folders();
  make_folder(folder_.storage(storage), 0777);
  if (storage.existing()) require_owners_home(storage);
}

// The owner's id on the host depends on local.mounts, and root inside cannot touch a file of the other id.
void LocalProvider::require_owners_home(const resolved::Storage& storage) const {
  const fs::path data = folder_.storage(storage) / "data";
  struct stat home{};
  if (storage.id() != home_storage(cluster_) || stat((data / cluster_.owner().login()).c_str(), &home) != 0) return;
  const IdMap ids = caller_id_map(CallerMapping::kNone);
  std::pair ours{ids.users.front().outside + layout::kOwnerUid, ids.groups.front().outside + layout::kOwnerUid};
  std::pair other{getuid(), getgid()};
  if (!cluster_.host_mounts().empty()) std::swap(ours, other);
  if (home.st_uid != other.first) return;
  throw Error(
      ErrorKind::kFailed,
      fmt::format("your home on the storage {} was left by a cluster {} local.mounts, where your login has another id",
                  storage.id(), cluster_.host_mounts().empty() ? "with" : "without"),
      fmt::format("Once no such cluster uses it, run this and deploy again:\nsudo chown -hR --from={} {}:{} {}",
                  other.first, ours.first, ours.second, shell_quote((data / cluster_.owner().login()).string())));
}

void LocalProvider::delete_storage(const resolved::Storage& storage) {
  if (!storage.existing()) erase_folder(folder_.storage(storage), site_.program);
}

std::string LocalProvider::storage_location(const resolved::Storage& storage) {
  return folder_.storage(storage) / "data";
}

Fd LocalProvider::connect(const std::string& machine, uint16_t port) {
  const Fd holder = connect_unix(folder_.dial_socket());
  if (!holder) throw Error(ErrorKind::kTransient, "the cluster's holder process does not answer");
  set_timeout(holder.get(), 10s);
  write_all(holder.get(), fmt::format("{} {}\n", machine, port));
  const std::string failure = read_line(holder.get(), 1000);
  Fd connection = failure.empty() ? receive_descriptor(holder.get()) : Fd();
  if (!connection) throw Error(ErrorKind::kTransient, fmt::format("cannot reach {}: {}", machine, failure));
  return connection;
}

void LocalProvider::stop_holder() const {
  const SideEffect effect("end the holder");
  const Fd launch_lock = open_file(folder_.launch_lock(), O_RDWR | O_CREAT, 0600);
  const bool stopped = poll_until(60s, [&] {
    const auto pid = lock_holder(folder_.holder_lock());
    if (!pid) return flock(launch_lock.get(), LOCK_EX | LOCK_NB) == 0;
    // Asked again, in case the id went to another process meanwhile.
    if (auto holder = Process::attach(*pid); holder && lock_holder(folder_.holder_lock()) == pid) holder->stop(0ms);
    return false;
  });
  if (!stopped) throw Error(ErrorKind::kTransient, "the cluster's processes do not end");
}

std::string LocalProvider::keep(const resolved::Storage& storage) const {
  const SideEffect effect("keep the storage " + storage.id());
  resolved::Storage kept = storage;
  if (fs::exists(folder_.kept_storage(kept))) kept.set_resource(kept.resource() + "-" + cluster_.uid().substr(0, 8));
  fs::rename(folder_.storage(storage), folder_.kept_storage(kept));
  const char* kind = kept.kind() == resolved::Storage::BUCKET   ? "Bucket: {bucket"
                     : kept.kind() == resolved::Storage::LUSTRE ? "Lustre: {lustre"
                                                                : "Filestore: {filestore";
  return fmt::format("Kept {} in {}. A cluster file reaches it with `existing{}: {}}}`.", storage.id(),
                     (folder_.kept_storage(kept) / "data").string(), kind, kept.resource());
}

Strings LocalProvider::destroy(const DestroyRequest& request, const Report& /*report*/) {
  Strings notes;
  if (!fs::exists(folder_.root)) return notes;
  stop_holder();
  for (const resolved::Storage& storage : cluster_.storage()) {
    if (request.keep_storage && !storage.existing() && fs::exists(folder_.storage(storage)))
      notes.push_back(keep(storage));
  }
  erase_folder(folder_.root, site_.program);
  return notes;
}

}  // namespace hostler::local
