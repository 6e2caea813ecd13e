#include "steward/orders.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/files.h"
#include "base/machine_layout.h"
#include "providers/provider.h"
#include "slurm/accounting_config.h"
#include "slurm/config.h"
#include "slurm/external_hooks.h"
#include "spec/references.h"
#include "steward/daemons.h"

namespace hostler::steward {
namespace {

void add_account(rpc::Orders& orders, const std::string& name, uint32_t uid) {
  rpc::Account& account = *orders.add_accounts();
  account.set_name(name);
  account.set_uid(uid);
}

void add_job_scripts(rpc::Orders& orders, const std::string& kind,
                     const google::protobuf::RepeatedPtrField<std::string>& scripts) {
  const std::string folder = fmt::format("{}/{}.d", slurm::kConfigFolder, kind);
  add_exclusive_folder(orders, folder);
  add_file(orders, fmt::format("{}/{}", slurm::kHookFolder, kind), slurm::script_runner(kind), 0755);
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

// A node whose script failed is replaced. The controller is not, so there the script runs again.
std::string startup_revision(const MachineSlot& slot, const rpc::MachineRecord& record) {
  if (slot.role != rpc::CONTROLLER) return "boot";
  return fmt::format("{}.{}", fingerprint(startup_text(*slot.group)), record.failures());
}

}  // namespace

OrderBook::OrderBook(Inputs inputs)
    : inputs_(std::move(inputs)),
      slots_(machine_slots(inputs_.cluster)),
      hosts_("127.0.0.1 localhost\n"),
      slurm_conf_(slurm::slurm_conf(inputs_.cluster, inputs_.installation)),
      gres_conf_(slurm::gres_conf(inputs_.cluster)),
      slurm_revision_(slurm::revision(inputs_.cluster, inputs_.installation)) {
  for (const MachineSlot& slot : slots_) {
    hosts_ += fmt::format("{} {}\n", address(slot.name), slot.name);
    if (!revisions_.contains(slot.group)) revisions_[slot.group] = machine_revision(*slot.group);
  }
}

std::string OrderBook::address(const std::string& machine) const {
  return machine_address(inputs_.machine_numbers.at(machine));
}

std::string OrderBook::version(const MachineSlot& slot, const rpc::MachineRecord& record, bool paused) const {
  return fmt::format("{}.{}.{}.{}", cluster().generation(), slurm_revision_,
                     slot.role == rpc::CONTROLLER ? !paused : record.admitted(), startup_revision(slot, record));
}

void OrderBook::add_accounts(rpc::Orders& orders, rpc::Role role) const {
  add_account(orders, "slurm", layout::kSlurmUid);
  add_account(orders, "munge", layout::kMungeUid);
  add_account(orders, "mysql", layout::kDatabaseUid);
  add_account(orders, "sshd", layout::kSshdUid);
  orders.MergeFrom(role == rpc::CONTROLLER ? controller_logins_ : node_logins_);
}

void OrderBook::add_slurm_files(rpc::Orders& orders, rpc::Role role) const {
  const std::string folder = slurm::kConfigFolder;
  add_folder(orders, slurm::kHookFolder, 0755);
  add_file(orders, folder + "/slurm.conf", slurm_conf_, 0644);
  add_file(orders, folder + "/gres.conf", gres_conf_, 0644);
  add_file(orders, folder + "/cgroup.conf", slurm::cgroup_conf(cluster(), installation()), 0644);
  if (role == rpc::CONTROLLER) {
    add_hook(orders, "nudge");
    add_hook(orders, "await-nodes");
    if (cluster().external_prolog_epilog()) {
      // Its hooks run as root, so it must be root's even on storage that anyone may write to.
      add_folder(orders, fs::path(slurm::kExternalHookFolder).parent_path(), 0755);
      add_folder(orders, slurm::kExternalHookFolder, 0755);
    }
  } else if (role == rpc::COMPUTE) {
    add_job_scripts(orders, "prolog", cluster().prolog_scripts());
    add_job_scripts(orders, "epilog", cluster().epilog_scripts());
    add_task_scripts(orders, "task-prolog", cluster().task_prolog_scripts());
    add_task_scripts(orders, "task-epilog", cluster().task_epilog_scripts());
    if (cluster().external_prolog_epilog()) add_external_hooks(orders);
  }
}

void OrderBook::add_startup(rpc::Orders& orders, const resolved::MachineGroup& group) const {
  const auto filled = [this](const std::string& text) {
    return fill_references(text, cluster(), address(slots_.front().name));
  };
  if (group.has_local_ssd()) {
    add_folder(orders, group.local_ssd().local_mount(), std::stoul(group.local_ssd().permissions(), nullptr, 8));
  }
  orders.set_startup_script(filled(group.startup_script()));
  orders.set_startup_timeout_seconds(group.startup_timeout_seconds());
  *orders.mutable_runners() = group.runners();
  for (model::Runner& runner : *orders.mutable_runners()) {
    runner.set_destination(filled(runner.destination()));
    runner.set_content(filled(runner.content()));
    runner.set_args(filled(runner.args()));
  }
}

rpc::Orders OrderBook::orders(const MachineSlot& slot, const rpc::MachineRecord& record, bool paused) const {
  rpc::Orders orders;
  orders.set_version(version(slot, record, paused));
  add_startup(orders, *slot.group);
  orders.set_startup_revision(startup_revision(slot, record));
  add_accounts(orders, slot.role);
  add_file(orders, "/etc/hosts", hosts_, 0644);
  add_slurm_files(orders, slot.role);
  add_authentication(orders, installation().auth, inputs_.secrets.slurm_key(), slot.role);
  if (slot.role == rpc::CONTROLLER) {
    orders.set_make_homes(true);
    add_database(orders);
    add_slurmdbd(orders, slurm::slurmdbd_conf(cluster(), installation()));
    if (!paused) add_slurmctld(orders, slurm_revision_, slurm::partition_qos_command(cluster()));
  }
  add_sshd(orders, inputs_.secrets.ssh_host_private_key(), slot.role);
  if (slot.role == rpc::COMPUTE && record.admitted()) add_slurmd(orders, slot.name, record.resumed(), slurm_revision_);
  return orders;
}

}  // namespace hostler::steward
