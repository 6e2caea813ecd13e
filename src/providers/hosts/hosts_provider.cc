#include "providers/hosts/hosts_provider.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/machine_layout.h"
#include "base/parallel.h"

namespace hostler::hosts {
namespace {

bool is_unreachable(const std::optional<Error>& error) { return error && error->kind() == ErrorKind::kTransient; }

std::string ssh_error(const Error& error) {
  return fmt::format("{}{}", error.kind() == ErrorKind::kTransient ? "cannot be reached: " : "", error.what());
}

// Which hosts the steward has given credentials, asked once it holds the cluster.
class Roll {
 public:
  Roll(const StewardCalls& steward, const std::atomic<bool>& ready) : steward_(steward), ready_(ready) {}

  // `wait` throws when there is no use in waiting.
  bool has(const std::string& name, const std::function<void()>& wait) {
    const std::scoped_lock lock(mutex_);
    if (!enrolled_) {
      poll_until(std::chrono::days(1), [&] { return ready_ || (wait(), false); });
      const rpc::ClusterStatus status = steward_.status();
      enrolled_.emplace();
      for (const rpc::Node& node : status.nodes()) {
        if (node.enrolled()) enrolled_->insert(node.name());
      }
    }
    return enrolled_->contains(name);
  }

 private:
  const StewardCalls& steward_;
  const std::atomic<bool>& ready_;
  std::mutex mutex_;
  std::optional<std::set<std::string>> enrolled_;
};

// The steward takes a new host only with its generation.
void await_window(const StewardCalls& steward, const std::string& host, const Report& report) {
  poll_until(std::chrono::days(365), [&] {
    const rpc::ClusterStatus status = steward.status();
    if (!status.has_update_waits_until() || std::ranges::count(status.nodes(), host, &rpc::Node::name) > 0) return true;
    report("new hosts join in the maintenance window");
    std::this_thread::sleep_for(2s);
    return false;
  });
}

}  // namespace

rpc::MachineSettings HostsProvider::settings_of(const MachineSlot& slot) const {
  rpc::MachineSettings settings;
  settings.set_provider(cluster_.provider());
  settings.set_cluster(cluster_.name());
  settings.set_cluster_uid(cluster_.uid());
  settings.set_name(slot.name);
  settings.set_controller(slot.role == rpc::CONTROLLER);
  settings.set_computes(slot.computes());
  settings.set_link_user(slot.host->login());
  settings.set_slurm_uid(cluster_.slurm_uid());
  settings.set_steward_address(controller().address());
  const auto is_other = [&](const resolved::Host& host) { return host.name() != controller().name(); };
  const bool alone = std::ranges::none_of(cluster_.login().hosts(), is_other) &&
                     std::ranges::none_of(cluster_.node_sets(),
                                          [&](const auto& set) { return std::ranges::any_of(set.hosts(), is_other); });
  for (const resolved::MachineGroup* group : slot.groups()) {
    for (const resolved::Mount& mount : group->mounts()) {
      const auto storage = std::ranges::find(cluster_.storage(), mount.storage_id(), &resolved::Storage::id);
      if (storage->already_shared()) continue;
      const bool serves = settings.controller() && storage->kind() == resolved::Storage::CONTROLLER_SHARE;
      if (serves && !alone) settings.set_serves_nfs(true);
      if (!serves && (storage->fs_type().empty() || storage->fs_type().starts_with("nfs")))
        settings.set_mounts_nfs(true);
    }
  }
  return settings;
}

std::vector<Step> HostsProvider::steps(const StewardCalls& steward) {
  steward_has_cluster_ = false;
  std::vector<Step> steps{{kControllerStep, "Controller", {}, [this, steward](const Report& report) {
                             report("installing on " + controller().name());
                             try {
                               installer_.install(controller(), settings_of(machine_slots(cluster_).front()));
                             } catch (const Error& error) {
                               throw Error(ErrorKind::kFailed,
                                           fmt::format("{}: {}", controller().name(), ssh_error(error)), error.hint());
                             }
                             steward.apply(cluster_);
                             steward_has_cluster_ = true;
                           }}};
  if (machine_slots(cluster_).size() > 1)
    steps.push_back(
        {"hosts", "Other hosts", {}, [this, steward](const Report& report) { join_others(steward, report); }});
  return steps;
}

void HostsProvider::join_others(const StewardCalls& steward, const Report& report) {
  std::vector<MachineSlot> slots = machine_slots(cluster_);
  slots.erase(slots.begin());
  Roll roll(steward, steward_has_cluster_);
  std::atomic<int> done = 0;
  const auto tell = [&] { report(fmt::format("{} of {} installed", done.load(), slots.size())); };
  const auto errors = attempt_each(slots.size(), [&](size_t i) {
    const MachineSlot& slot = slots[i];
    tell();
    bool has_credentials = false;
    try {
      has_credentials = installer_.install(*slot.host, settings_of(slot));
    } catch (const Error& error) {
      // Its agent gets the update from the steward when it is back.
      if (is_unreachable(error) && roll.has(slot.name, tell)) return;
      throw;
    }
    ++done;
    if (roll.has(slot.name, tell) && has_credentials) return;
    await_window(steward, slot.name, report);
    if (has_credentials) installer_.remove_credentials(*slot.host);
    installer_.store_credentials(*slot.host, steward.enrol(slot.name));
  });
  tell();
  Findings faults;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (errors[i])
      faults.add(slots[i].name, ssh_error(*errors[i]),
                 errors[i]->hint().empty() ? "Mend the cause and deploy again." : errors[i]->hint());
  }
  faults.throw_if_any("the cluster runs without these hosts:");
}

std::string HostsProvider::storage_location(const resolved::Storage& storage) {
  const auto& mounts = cluster_.controller().mounts();
  const auto mount = std::ranges::find(mounts, storage.id(), &resolved::Mount::storage_id);
  return storage.kind() == resolved::Storage::CONTROLLER_SHARE && mount != mounts.end()
             ? fmt::format("{}:{}", controller().name(), mount->path())
             : storage.resource();
}

Fd HostsProvider::connect_ssh(const std::string& machine) {
  const std::vector<MachineSlot> slots = machine_slots(cluster_);
  const auto slot = std::ranges::find(slots, machine, &MachineSlot::name);
  if (slot == slots.end())
    throw Error(ErrorKind::kNotFound, machine + " is leaving the cluster", "Log in with your own ssh.");
  try {
    return installer_.access().reach(slot->host->destination()).connect(slot->host->ssh_port());
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", machine, ssh_error(error)), error.hint());
  }
}

fs::path HostsProvider::steward_socket() {
  try {
    return installer_.access().reach(controller().destination()).forward(layout::kLinkSocket);
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("the controller {}: {}", controller().destination(), ssh_error(error)),
                error.hint());
  }
}

std::string HostsProvider::controller_console() {
  const RemoteCommand tail{fmt::format("tail -q -n 15 {0}/agent.log {0}/steward.log", layout::kLogs)};
  const RemoteShell shell = installer_.access().reach(controller().destination());
  try {
    return printable(shell.run_as_root(tail).out);
  } catch (const Error& error) {
    return fmt::format("Its logs in {} cannot be read from here: {}", layout::kLogs, error.what());
  }
}

Strings HostsProvider::destroy(const DestroyRequest& request, const Report& report) {
  std::vector<resolved::Host> hosts;
  for (const MachineSlot& slot : machine_slots(cluster_)) hosts.push_back(*slot.host);
  hosts.insert(hosts.end(), request.dropped_hosts.begin(), request.dropped_hosts.end());

  // A wrong password must not leave half a cluster, and neither must a laptop that is off the hosts' network.
  auto errors = attempt_each(
      hosts.size(), [&](size_t i) { installer_.access().reach(hosts[i].destination()).run_as_root({"true"}); });
  Findings refusals;
  for (size_t i = 0; i < hosts.size(); ++i) {
    if (errors[i] && !is_unreachable(errors[i]) && !request.forget_unreachable)
      refusals.add(hosts[i].name(), errors[i]->what(), errors[i]->hint());
  }
  refusals.throw_if_any("hostler cannot be taken off these hosts, so none was changed:");

  // The controller is last, because the others unmount what it serves.
  const auto take_off = [&](size_t first, size_t end) {
    const auto failures = attempt_each(end - first, [&](size_t i) {
      if (!errors[first + i]) installer_.uninstall(hosts[first + i]);
    });
    for (size_t i = first; i < end; ++i) {
      if (failures[i - first]) errors[i] = failures[i - first];
    }
  };
  report("taking hostler off the nodes");
  take_off(1, hosts.size());
  report("taking hostler off the controller");
  take_off(0, 1);

  Findings faults;
  Strings forgotten;
  for (size_t i = 0; i < hosts.size(); ++i) {
    if (!errors[i]) continue;
    if (request.forget_unreachable && errors[i]->kind() != ErrorKind::kFailed) {
      forgotten.push_back(hosts[i].name());
    } else {
      faults.add(hosts[i].name(), ssh_error(*errors[i]),
                 is_unreachable(errors[i]) ? "Delete again when they are back, or pass --forget-unreachable."
                                           : "Mend the cause and delete again.");
    }
  }
  faults.throw_if_any("hostler is still on these hosts:");
  Strings notes{"The users' files, and the packages that apt installed, stay on the hosts."};
  if (!forgotten.empty())
    notes.push_back(fmt::format("hostler is still on {}. There, run: sudo {} internal uninstall", some_hosts(forgotten),
                                layout::kProgram));
  return notes;
}

std::vector<api::Finding> check_prerequisites() {
  const RunResult version =
      run({.argv = {"env", "PATH=" + current_caller().variable("PATH").value_or(kSystemPath), "ssh", "-V"}});
  if (version.ok) return {make_finding("packages", true, "OpenSSH is installed")};
  return {make_finding("packages", false, "not installed: ssh", "sudo apt-get install openssh-client")};
}

}  // namespace hostler::hosts
