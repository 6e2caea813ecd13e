#include "steward/orders.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/files.h"
#include "base/machine_layout.h"
#include "providers/provider.h"
#include "slurm/cloud_hooks.h"
#include "slurm/config.h"
#include "slurm/external_hooks.h"
#include "spec/health.h"
#include "spec/hostlist.h"
#include "spec/places.h"
#include "spec/references.h"
#include "steward/daemons.h"
#include "steward/health/health_orders.h"
#include "steward/places/tree.h"
#include "steward/software.h"
#include "steward/storage_orders.h"

namespace hostler::steward {
namespace {

void add_account(rpc::Orders& orders, const std::string& name, uint32_t uid, bool any_uid) {
  rpc::Account& account = *orders.add_accounts();
  account.set_name(name);
  account.set_uid(uid);
  account.set_any_uid(any_uid);
}

void add_job_scripts(rpc::Orders& orders, const std::string& kind,
                     const google::protobuf::RepeatedPtrField<std::string>& scripts, const std::string& opening = {}) {
  const std::string folder = fmt::format("{}/{}.d", slurm::kConfigFolder, kind);
  add_exclusive_folder(orders, folder);
  add_file(orders, fmt::format("{}/{}", slurm::kHookFolder, kind), slurm::script_runner(kind, opening), 0755);
  for (int i = 0; i < scripts.size(); ++i) add_file(orders, fmt::format("{}/{:06}", folder, i + 1), scripts[i], 0700);
}

// Every user may read these, for they run as the job's.
void add_task_scripts(rpc::Orders& orders, const std::string& kind,
                      const google::protobuf::RepeatedPtrField<std::string>& scripts) {
  const std::string folder = fmt::format("{}/{}.d", slurm::kConfigFolder, kind);
  add_exclusive_folder(orders, folder);
  add_file(orders, fmt::format("{}/{}", slurm::kHookFolder, kind), slurm::task_script_runner(kind), 0755);
  for (int i = 0; i < scripts.size(); ++i) add_file(orders, fmt::format("{}/{:06}", folder, i + 1), scripts[i], 0755);
}

// After the file's own scripts.
void add_external_hooks(rpc::Orders& orders) {
  for (const char* kind : {"prolog", "epilog"}) {
    add_file(orders, fmt::format("{}/{}.d/external", slurm::kConfigFolder, kind), slurm::external_hook_runner(kind),
             0700);
  }
}

void add_hook(rpc::Orders& orders, const std::string& name) {
  add_file(orders, fmt::format("{}/{}", slurm::kHookFolder, name),
           fmt::format("#!/bin/sh\nexec {} internal {}\n", layout::kProgram, name), 0755);
}

// Before the file's own scripts.
void add_cloud_hooks(rpc::Orders& orders, const resolved::Cluster& cluster, const resolved::MachineGroup& node_set) {
  for (const char* kind : {"prolog", "epilog"}) {
    const std::string hook = slurm::cloud_hook(cluster, node_set, kind);
    if (!hook.empty()) add_file(orders, fmt::format("{}/{}.d/000000", slurm::kConfigFolder, kind), hook, 0700);
  }
}

// slurmd waits for its pipe to close and then polls for the prolog's end, so the check keeps the pipe open.
std::string job_check_line(const resolved::Cluster& cluster, const resolved::MachineGroup& node_set) {
  if (!checks_before_jobs(cluster, node_set)) return {};
  const bool alone = cluster.prolog_scripts().empty() && !cluster.external_prolog_epilog() &&
                     slurm::cloud_hook(cluster, node_set, "prolog").empty();
  // A machine may have an older program than its controller. That has no checks, and its agent makes no such folder.
  return fmt::format("[ ! -d {}/health ] || {}{} internal check-job || exit\n", layout::kRun, alone ? "exec " : "",
                     layout::kProgram);
}

// slurmd gives up on a GPU whose device is late.
void add_gpu_devices(const resolved::Shape& shape, rpc::Daemon& slurmd) {
  for (const resolved::Gpu& gpu : shape.gpus()) slurmd.mutable_devices()->MergeFrom(gpu.files());
  for (int i = 0; shape.gpus().empty() && i < shape.gpu_count(); ++i)
    slurmd.add_devices(fmt::format("/dev/nvidia{}", i));
}

// A node whose script failed is replaced. The controller is not, nor is a host, so there the script runs again.
std::string startup_revision(const MachineSlot& slot, const rpc::MachineRecord& record) {
  if (slot.host != nullptr) {
    return fmt::format("{}.{}", record.script_runs(), slot.role == rpc::CONTROLLER ? record.failures() : 0);
  }
  if (slot.role != rpc::CONTROLLER) return "boot";
  return fmt::format("{}.{}", fingerprint(startup_text(*slot.group)), record.failures());
}

}  // namespace

bool leaves_out(Pause pause, const std::string& daemon) {
  return (daemon == "slurmctld" && pause >= Pause::kSlurmctld) || (daemon == "slurmdbd" && pause >= Pause::kSlurmdbd) ||
         (daemon == "mariadb" && pause == Pause::kDatabase);
}

OrderBook::OrderBook(Inputs inputs)
    : inputs_(std::move(inputs)),
      slots_(machine_slots(inputs_.cluster)),
      slurm_conf_(slurm::slurm_conf(inputs_.cluster, inputs_.installation)),
      gres_conf_(slurm::gres_conf(inputs_.cluster)),
      slurm_revision_(slurm::revision(inputs_.cluster, inputs_.installation)) {
  // Runners may be large, and nodes many.
  std::map<std::vector<const resolved::MachineGroup*>, std::string> known_revisions;
  for (const MachineSlot& slot : slots_) {
    if (slot.host != nullptr) host_addresses_[slot.name] = slot.host->address();
    hosts_ += fmt::format("{} {}\n", address(slot.name), slot.name);
    std::string& known = known_revisions[slot.groups()];
    if (known.empty()) known = machine_revision(slot);
    revisions_[slot.name] = known;
  }
  if (tells_topology(cluster())) nodes_in_tree_ = compress_hostlist(node_names(slots_));
  if (is_of_hosts(cluster())) hosts_revision_ = "." + fingerprint(hosts_);
}

std::string OrderBook::address(const std::string& machine) const {
  if (const auto host = host_addresses_.find(machine); host != host_addresses_.end()) return host->second;
  return machine_address(inputs_.machine_numbers.at(machine));
}

std::string OrderBook::version(const MachineSlot& slot, const rpc::MachineRecord& record, Pause pause) const {
  const bool also_admitted = slot.role == rpc::CONTROLLER && slot.computes() && record.admitted();
  return fmt::format("{}.{}.{}.{}{}{}{}{}", cluster().generation(), slurm_revision_,
                     slot.role == rpc::CONTROLLER ? static_cast<int>(pause) : static_cast<int>(record.admitted()),
                     startup_revision(slot, record), also_admitted ? ".admitted" : "", hosts_revision_,
                     health_version(slot, record), topology_version(slot, record));
}

void OrderBook::add_accounts(rpc::Orders& orders, const MachineSlot& slot) const {
  // On a real machine these numbers only stand for the accounts, which may have others.
  const bool real = has_real_machines(cluster());
  add_account(orders, "slurm", layout::kSlurmUid, real);
  if (!real || installation().auth == slurm::Auth::kMunge) add_account(orders, "munge", layout::kMungeUid, real);
  if (!real || slot.role == rpc::CONTROLLER) add_account(orders, "mysql", layout::kDatabaseUid, real);
  if (!real) add_account(orders, "sshd", layout::kSshdUid, false);
  orders.MergeFrom(slot.takes_logins() || slot.computes() ? node_logins_ : controller_logins_);
}

void OrderBook::add_slurm_files(rpc::Orders& orders, const MachineSlot& slot) const {
  const std::string folder = slurm::kConfigFolder;
  add_folder(orders, slurm::kHookFolder, 0755);
  add_file(orders, folder + "/slurm.conf", slurm_conf_, 0644);
  add_file(orders, folder + "/gres.conf", gres_conf_, 0644);
  add_file(orders, folder + "/cgroup.conf", slurm::cgroup_conf(cluster(), installation()), 0644);
  if (slot.role == rpc::CONTROLLER) {
    add_hook(orders, "nudge");
    add_hook(orders, "await-nodes");
    // A real machine makes them once it has mounted its storage.
    if (cluster().external_prolog_epilog() && !has_real_machines(cluster())) {
      // Its hooks run as root, so it must be root's even on storage that anyone may write to.
      add_folder(orders, fs::path(slurm::kExternalHookFolder).parent_path(), 0755);
      add_folder(orders, slurm::kExternalHookFolder, 0755);
    }
  }
  if (slot.computes()) {
    add_job_scripts(orders, "prolog", cluster().prolog_scripts(), job_check_line(cluster(), *slot.node_set()));
    add_job_scripts(orders, "epilog", cluster().epilog_scripts());
    add_task_scripts(orders, "task-prolog", cluster().task_prolog_scripts());
    add_task_scripts(orders, "task-epilog", cluster().task_epilog_scripts());
    if (cluster().external_prolog_epilog()) add_external_hooks(orders);
    add_cloud_hooks(orders, cluster(), *slot.node_set());
  }
}

// A machine with several roles runs the scripts of each in turn, and one that they share once.
void OrderBook::add_startup(rpc::Orders& orders, const MachineSlot& slot) const {
  const auto filled = [this](const std::string& text) { return fill_references(text, cluster(), server()); };
  // Packages take a while.
  constexpr int kSoftwareSeconds = 900;
  add_software(slot.group->cloud().software(), orders);
  int seconds = orders.runners().empty() ? 0 : kSoftwareSeconds;
  std::set<std::string> added;
  for (const resolved::MachineGroup* group : slot.groups()) {
    const std::string text = startup_text(*group);
    if ((text.empty() && group != slot.group) || !added.insert(text).second) continue;
    seconds += group->startup_timeout_seconds();
    if (orders.startup_script().empty() && orders.runners().empty()) {
      orders.set_startup_script(filled(group->startup_script()));
    } else if (!group->startup_script().empty()) {
      model::Runner& script = *orders.add_runners();
      script.set_type(model::Runner::SHELL);
      script.set_destination("startup-script-of-" + group->id());
      script.set_content(filled(group->startup_script()));
    }
    for (model::Runner runner : group->runners()) {
      runner.set_destination(filled(runner.destination()));
      runner.set_content(filled(runner.content()));
      runner.set_args(filled(runner.args()));
      *orders.add_runners() = std::move(runner);
    }
  }
  orders.set_startup_timeout_seconds(seconds);
}

std::string OrderBook::server() const {
  const std::string& name = slots_.front().name;
  return has_real_machines(cluster()) && !is_of_hosts(cluster()) ? name : address(name);
}

void OrderBook::add_surroundings(rpc::Orders& orders, const MachineSlot& slot) const {
  if (!has_real_machines(cluster())) {
    const model::LocalSsd& ssd = slot.group->local_ssd();
    if (slot.group->has_local_ssd()) add_folder(orders, ssd.local_mount(), std::stoul(ssd.permissions(), nullptr, 8));
    add_file(orders, "/etc/hosts", "127.0.0.1 localhost\n" + hosts_, 0644);
    return;
  }
  *orders.mutable_storage() = storage_orders(cluster(), slots_, slot, server());
  orders.mutable_ssh()->add_host_names(slot.name);
  orders.mutable_ssh()->add_host_names("localhost");
  // A cloud has its own DNS.
  if (slot.host == nullptr) return;
  orders.mutable_ssh()->add_host_names(slot.host->address());
  add_file(orders, "/etc/hosts", hosts_, 0644);
  orders.mutable_files()->rbegin()->set_block(true);
}

void OrderBook::add_controller_daemons(rpc::Orders& orders, Pause pause) const {
  Strings environment;
  if (has_real_machines(cluster())) {
    environment.push_back("MYSQL_UNIX_PORT=" + add_private_database(orders, inputs_.database));
  } else {
    add_database(orders);
  }
  add_slurmdbd(orders, slurm::slurmdbd_conf(cluster(), installation()))
      .mutable_environment()
      ->Assign(environment.begin(), environment.end());
  add_slurmctld(orders, slurm_revision_, slurm::slurmctld_preparation(cluster(), installation()));
  auto& daemons = *orders.mutable_daemons();
  const auto left_out = std::ranges::remove_if(daemons, [&](const auto& one) { return leaves_out(pause, one.name()); });
  daemons.erase(left_out.begin(), left_out.end());
}

rpc::Orders OrderBook::orders(const MachineSlot& slot, const rpc::MachineRecord& record, Pause pause) const {
  const bool real = has_real_machines(cluster());
  rpc::Orders orders;
  orders.set_version(version(slot, record, pause));
  add_surroundings(orders, slot);
  add_startup(orders, slot);
  orders.set_startup_revision(startup_revision(slot, record));
  add_accounts(orders, slot);
  add_slurm_files(orders, slot);
  const bool runs_no_daemon = slot.role == rpc::LOGIN && !slot.computes();
  add_authentication(orders, installation().auth, inputs_.secrets.slurm_key(), slot.role,
                     runs_no_daemon || installation().runs_sackd_everywhere());
  if (slot.role == rpc::CONTROLLER) {
    orders.set_make_homes(true);
    add_controller_daemons(orders, pause);
  }
  if (!real) add_sshd(orders, inputs_.secrets.ssh_host_private_key(), slot.role);
  if (slot.computes() && record.admitted()) {
    // Only until it has joined: Slurm does not miss the jobs of a node that seems to have just booted.
    rpc::Daemon& slurmd = add_slurmd(orders, slot.name, record.resumed() && !record.joined(), slurm_revision_);
    if (real) add_gpu_devices(slot.shape(), slurmd);
  }
  add_health(cluster(), slot, record, orders);
  if (!nodes_in_tree_.empty()) add_topology(slots_, nodes_in_tree_, slot, record, orders);
  // Whatever folder this Slurm was built to look in.
  for (rpc::Daemon& daemon : *orders.mutable_daemons()) {
    if (real) daemon.add_environment(fmt::format("SLURM_CONF={}/slurm.conf", slurm::kConfigFolder));
  }
  return orders;
}

}  // namespace hostler::steward
