#include "providers/local/sandboxes.h"

#include <fmt/core.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/machine_layout.h"
#include "proto/holder.pb.h"
#include "providers/local/base_image.h"
#include "providers/local/live_mounts.h"
#include "providers/local/namespaces.h"
#include "providers/local/network.h"
#include "providers/local/runc_config.h"
#include "spec/offers.h"

namespace hostler::local {
namespace {

// Each sandbox has a runc state folder of its own, so one id serves all.
constexpr const char* kRuncId = "hostler-sandbox";
constexpr const char* kHostSudo = "/usr/bin/sudo";

fs::path scratch(const char* name) { return fs::path(kHolderScratch) / name; }

rpc::HolderSettings read_settings() { return from_json<rpc::HolderSettings>(read_file(holder_view().settings())); }

// One machine's files. The name is checked because it comes from the steward and becomes part of paths.
struct Sandbox {
  explicit Sandbox(const std::string& name)
      : bundle(scratch("machines") / name), disk(holder_view().machine_disks() / name) {
    if (name.empty() || name.size() > 63 || name.front() == '-' ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
      throw Error(ErrorKind::kInvalid, quote(name) + " is not a machine's name");
    }
  }

  std::optional<Process> process() const {
    return Process::recall(read_file_if_present(bundle / "process").value_or(""));
  }
  fs::path console() const { return disk / "console"; }

  void remove() const {
    if (auto running = process()) running->stop(0ms);
    // runc knows of a sandbox whose making was cut short.
    if (!fs::exists(bundle / "process") && fs::exists(bundle / "runc" / kRuncId)) {
      run({.argv = {"runc", "--root", bundle / "runc", "--rootless=true", "delete", "--force", kRuncId}});
    }
    umount2((bundle / "root").c_str(), MNT_DETACH);
    fs::remove_all(disk);
    fs::remove_all(bundle);
  }

  fs::path bundle;
  fs::path disk;
};

Bind storage_bind(const Sandbox& sandbox, const resolved::Mount& mount, const rpc::HolderSettings& settings) {
  if (mount.storage_id().empty()) {
    fs::create_directories(sandbox.disk / "local-ssd");
    return {sandbox.disk / "local-ssd", mount.path()};
  }
  const auto storage = std::ranges::find(settings.storage(), mount.storage_id(), &resolved::Storage::id);
  if (storage == settings.storage().end()) {
    throw Error(ErrorKind::kInvalid, "the cluster has no storage " + quote(mount.storage_id()));
  }
  const fs::path data = holder_view().storage(*storage) / "data";
  // Homes and the controller's shares are filled by root. Any other new folder is for everyone, as /tmp is.
  const bool roots = mount.path() == "/home" || storage->kind() == resolved::Storage::CONTROLLER_SHARE;
  if (!fs::exists(data)) make_folder(data, roots ? 0755 : 01777);
  return {data, mount.path()};
}

void record_request(const Sandbox& sandbox, rpc::MachineRequest request) {
  request.clear_credentials();
  write_file(sandbox.bundle / "request", request.SerializeAsString());
}

// The controller is never rebuilt, so an update changes its mounts while it runs.
void update_mounts(const Sandbox& sandbox, const Process& process, const rpc::MachineRequest& request) {
  const rpc::HolderSettings settings = read_settings();
  if (request.name() != settings.controller()) return;
  rpc::MachineRequest earlier;
  earlier.ParseFromString(read_file(sandbox.bundle / "request"));
  auto was = earlier.mounts();
  auto is = request.mounts();
  std::ranges::sort(was, {}, &resolved::Mount::path);
  std::ranges::sort(is, {}, &resolved::Mount::path);
  // A mount hides those inside it, so all after the first difference are made anew.
  const auto [old_rest, new_rest] = std::ranges::mismatch(was, is, same_message);
  Strings targets;
  for (auto mount = old_rest; mount != was.end(); ++mount) targets.push_back(mount->path());
  std::vector<Bind> binds;
  for (auto mount = new_rest; mount != is.end(); ++mount) binds.push_back(storage_bind(sandbox, *mount, settings));
  if (targets.empty() && binds.empty()) return;
  rebind(process, targets, binds);
  record_request(sandbox, request);
}

// Real devices come from the director's list, not from the request: the steward can name no path.
void add_gpus(const resolved::Shape& shape, std::vector<Bind>& binds) {
  if (!shape.discovered()) {
    // Slurm takes only a device for a GPU.
    for (int i = 0; i < shape.gpu_count(); ++i) binds.push_back({"/dev/null", fmt::format("/dev/nvidia{}", i), true});
    return;
  }
  for (const std::string& device :
       split_nonempty(read_file_if_present(holder_view().gpu_devices()).value_or(""), '\n')) {
    if (fs::exists(device)) binds.push_back({device, device, true});
  }
}

std::vector<Bind> binds_for(const Sandbox& sandbox, const rpc::MachineRequest& request, const fs::path& host_folder,
                            const rpc::HolderSettings& settings) {
  const ClusterFolder cluster = holder_view();
  std::vector<Bind> binds;
  if (settings.image().empty()) {
    for (const std::string& folder : system_folders()) binds.push_back({folder, folder, true});
    binds.push_back({scratch("sudo"), kHostSudo, true});
  }
  binds.push_back({cluster.program().parent_path(), layout::kProgramFolder, true});
  binds.push_back({host_folder, layout::kSimulatedHost, true});
  add_gpus(request.shape(), binds);
  for (const resolved::Mount& mount : request.mounts()) binds.push_back(storage_bind(sandbox, mount, settings));
  if (request.name() == settings.controller()) {
    binds.push_back({cluster.controller_disk() / "state", layout::kState});
    binds.push_back({cluster.controller_disk() / "log", layout::kLogs});
    binds.push_back({cluster.steward_socket().parent_path(), fs::path(layout::kStewardSocket).parent_path()});
    binds.push_back({cluster.fleet_socket().parent_path(), fs::path(layout::kFleetSocket).parent_path(), true});
  } else {
    for (int i = 0; i < settings.host_mounts_size(); ++i) {
      binds.push_back({host_mount_point(i), settings.host_mounts(i).path(), settings.host_mounts(i).read_only()});
    }
  }
  // A folder is mounted before those inside it.
  std::ranges::stable_sort(binds, {}, &Bind::target);
  return binds;
}

void require_room(const resolved::Offer& offer) {
  const std::string reservation = whole_reservation(offer.reservation());
  int in_use = 0;
  for (const auto& entry : fs::directory_iterator(scratch("machines"))) {
    rpc::MachineRequest other;
    other.ParseFromString(read_file_if_present(entry.path() / "request").value_or(""));
    if (whole_reservation(other.offer().reservation()) == reservation) ++in_use;
  }
  if (in_use < offer.reserved_count()) return;
  throw Error(ErrorKind::kNoCapacity,
              fmt::format("{} of {} in use", in_use, counted(offer.reserved_count(), "machine")));
}

void start(const Sandbox& sandbox, const rpc::MachineRequest& request, const fs::path& host_folder) {
  const rpc::HolderSettings settings = read_settings();
  const fs::path root = sandbox.bundle / "root";
  const std::string base = scratch("base");
  mount_overlay(settings.image().empty() ? base : base + ":" + kImageMountPoint, sandbox.disk, root);
  if (!request.credentials().empty()) {
    write_file(root / fs::path(layout::kCredentials).relative_path(), request.credentials(), {.mode = 0600});
  }
  write_file(root / "etc/hostname", request.name() + "\n");
  write_file(sandbox.bundle / "address", request.address());
  record_request(sandbox, request);

  const Fd network = make_machine_network(request.address());
  const bool controller = request.name() == settings.controller();
  write_file(sandbox.bundle / "config.json",
             runc_config({.hostname = request.name(),
                          .command = {layout::kProgram, "internal", controller ? "controller-agent" : "agent"},
                          .network_namespace = fmt::format("/proc/{}/fd/{}", getpid(), network.get()),
                          .binds = binds_for(sandbox, request, host_folder, settings),
                          .protect_devices = !settings.host_mounts().empty()}));
  // Without --no-new-keyring, the 201st sandbox fails on the kernel's key quota.
  Process runc = Process::spawn_logged(
      {.argv = {"runc", "--root", sandbox.bundle / "runc", "--rootless=true", "run", "--detach", "--no-new-keyring",
                "--bundle", sandbox.bundle, "--pid-file", sandbox.bundle / "pid", kRuncId},
       // It is gone in milliseconds, so Go's threads and collector only cost.
       .env = {"GOMAXPROCS=1", "GOGC=off"}},
      sandbox.console());
  if (!runc.wait(120s)) runc.kill_group();
  // The sandbox has its own copy, and every later one would copy this too.
  umount2(root.c_str(), MNT_DETACH);
  const auto first = runc.succeeded() ? Process::attach(std::stoi(read_file(sandbox.bundle / "pid"))) : std::nullopt;
  if (!first) throw Error(ErrorKind::kFailed, "the sandbox did not start: " + tail_file(sandbox.console(), 3));
  write_file(sandbox.bundle / "process", first->token());
}

}  // namespace

Sandboxes::Sandboxes()
    : centre_(from_json<resolved::Topology>(read_file(holder_view().layout())), holder_view().data_centre(),
              scratch("hosts")) {}

Sandboxes::Claim::Claim(Sandboxes& sandboxes, std::string name) : sandboxes_(sandboxes), name_(std::move(name)) {
  std::unique_lock lock(sandboxes_.mutex_);
  sandboxes_.released_.wait(lock, [this] { return sandboxes_.claimed_.insert(name_).second; });
}

Sandboxes::Claim::~Claim() {
  const std::scoped_lock lock(sandboxes_.mutex_);
  sandboxes_.claimed_.erase(name_);
  sandboxes_.released_.notify_all();
}

void Sandboxes::prepare_cluster() {
  const ClusterFolder cluster = holder_view();
  const rpc::HolderSettings settings = read_settings();
  set_up_router(settings.internet());
  if (settings.image().empty()) {
    build_base_image(scratch("base"), settings.internet());
    // The host's sudo belongs to an id that is not mapped here, and so refuses to run.
    fs::copy_file(kHostSudo, scratch("sudo"));
    fs::permissions(scratch("sudo"), static_cast<fs::perms>(04755));
  } else {
    build_image_cover(scratch("base"), kImageMountPoint, settings.internet());
  }
  fs::remove_all(cluster.machine_disks());
  for (const fs::path& folder : {scratch("machines"), cluster.machine_disks(), cluster.controller_disk() / "state",
                                 cluster.controller_disk() / "log", cluster.steward_socket().parent_path(),
                                 cluster.fleet_socket().parent_path()}) {
    fs::create_directories(folder);
  }
}

void Sandboxes::create_machine(const rpc::MachineRequest& request) {
  const Sandbox sandbox(request.name());
  const Claim claim(*this, request.name());
  if (const auto running = sandbox.process()) return update_mounts(sandbox, *running, request);
  sandbox.remove();
  std::unique_lock one_at_a_time(reservations_, std::defer_lock);
  if (request.offer().reserved_count() > 0) {
    one_at_a_time.lock();
    require_room(request.offer());
  }
  start(sandbox, request, centre_.move_in(request));
}

void Sandboxes::reboot_machine(const std::string& name) {
  const Sandbox sandbox(name);
  const Claim claim(*this, name);
  std::optional<Process> running = sandbox.process();
  if (!running) throw Error(ErrorKind::kNotFound, name + " is not running");
  rpc::MachineRequest request;
  request.ParseFromString(read_file(sandbox.bundle / "request"));
  std::unique_lock lock(mutex_);
  rebooting_.insert(name);
  lock.unlock();
  Failures failures;
  note_failure(failures, {name}, [&] {
    running->stop(0ms);
    // A volatile overlay leaves a mark in its work folder, and is not mounted again with it.
    for (const fs::path& old : {sandbox.bundle / "process", sandbox.bundle / "runc", sandbox.disk / "work"})
      fs::remove_all(old);
    start(sandbox, request, centre_.reset(name));
  });
  lock.lock();
  rebooting_.erase(name);
  if (!failures.empty()) throw Error(failures.at(name));
}

void Sandboxes::cut_power(const std::string& name) {
  const Sandbox sandbox(name);
  const Claim claim(*this, name);
  if (auto running = sandbox.process()) running->stop(0ms);
}

bool Sandboxes::runs(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return rebooting_.contains(name) || Sandbox(name).process();
}

std::map<std::string, resolved::Place> Sandboxes::foresee_places(const Strings& nodes) {
  return centre_.foresee(nodes);
}

void Sandboxes::delete_machine(const std::string& name) {
  const Sandbox sandbox(name);
  const Claim claim(*this, name);
  sandbox.remove();
}

std::vector<rpc::Machine> Sandboxes::list_machines() {
  std::vector<rpc::Machine> machines;
  for (const auto& entry : fs::directory_iterator(scratch("machines"))) {
    rpc::Machine& machine = machines.emplace_back();
    machine.set_name(entry.path().filename());
    machine.set_running(runs(machine.name()));
    centre_.describe(machine);
  }
  return machines;
}

std::string Sandboxes::read_console(const std::string& name) { return tail_file(Sandbox(name).console(), 30); }

std::string Sandboxes::address_of(const std::string& name) {
  const Sandbox sandbox(name);
  if (!sandbox.process()) throw Error(ErrorKind::kNotFound, name + " is not running");
  return read_file(sandbox.bundle / "address");
}

}  // namespace hostler::local
