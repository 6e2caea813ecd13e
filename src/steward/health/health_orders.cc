#include "steward/health/health_orders.h"

#include <fmt/core.h>

#include <set>

#include "base/crypto.h"
#include "base/machine_layout.h"
#include "spec/health.h"
#include "steward/daemons.h"

namespace hostler::steward {
namespace {

constexpr const char* kScriptFolder = "/etc/slurm/checks.d";
constexpr const char* kStandInFolder = "/opt/hostler/stand-in";

// It runs before every job, so it starts no other program.
std::string stand_in_nvidia_smi(const resolved::Shape& shape) {
  return fmt::format(R"sh(#!/bin/sh
# Stands in for `nvidia-smi -q` on a machine whose GPUs are simulated. `hostler fault` changes what it says.
[ "$1" = -q ] || {{ echo 'This stand-in knows only -q.' >&2; exit 2; }}
count={count} errors=0 gpu=0
[ ! -e {host}/gpu-lost ] || count=$((count - 1))
[ ! -e {host}/gpu-ecc ] || errors=2
printf 'Attached GPUs : %d\n' $count
while [ $gpu -lt $count ]; do
  printf 'GPU 00000000:%02X:00.0
    Product Name : Stand-in {type}
    Utilization
        GPU : 0 %%
    ECC Errors
        Volatile
            DRAM Uncorrectable : %d
    Remapped Rows
        Remapping Failure Occurred : No
' $((gpu + 1)) $errors
  gpu=$((gpu + 1)) errors=0
done
)sh",
                     fmt::arg("count", shape.gpu_count()), fmt::arg("host", layout::kSimulatedHost),
                     fmt::arg("type", shape.gpu_type()));
}

// MIG instances share their GPU's device.
int whole_gpus(const resolved::Shape& shape) {
  std::set<std::string> devices;
  for (const resolved::Gpu& gpu : shape.gpus()) devices.insert(gpu.files().empty() ? "" : gpu.files(0));
  return shape.gpus().empty() ? shape.gpu_count() : static_cast<int>(devices.size());
}

std::string boot_to_end(const MachineSlot& slot, const rpc::MachineRecord& record) {
  const rpc::Repair& repair = record.repair();
  return slot.host != nullptr && repair.stage() == rpc::Repair::REBOOTED && repair.under_way() ? repair.boot_id() : "";
}

}  // namespace

const resolved::Health& health_of(const MachineSlot& slot) {
  return (slot.computes() ? slot.node_set() : slot.group)->health();
}

std::string health_version(const MachineSlot& slot, const rpc::MachineRecord& record) {
  if (record.restarts() == 0 && record.resume_time() == 0) return {};
  return fmt::format(".{}.{}.{}", record.restarts(), record.resume_time(), boot_to_end(slot, record));
}

void add_health(const resolved::Cluster& cluster, const MachineSlot& slot, const rpc::MachineRecord& record,
                rpc::Orders& orders) {
  for (rpc::Daemon& daemon : *orders.mutable_daemons()) {
    if (daemon.name() == "slurmd" && record.restarts() > 0) {
      daemon.set_revision(fmt::format("{}.{}", daemon.revision(), record.restarts()));
    }
  }
  if (!slot.group->has_health()) return;
  rpc::HealthOrders& health = *orders.mutable_health();
  *health.mutable_settings() = health_of(slot);
  health.set_node(slot.name);
  health.set_resume_time(record.resume_time());
  health.set_restarts(record.restarts());
  std::set<std::string> mounts;
  for (const resolved::MachineGroup* group : slot.groups()) {
    for (const resolved::Mount& mount : group->mounts()) mounts.insert(mount.path());
  }
  health.mutable_shared_mounts()->Assign(mounts.begin(), mounts.end());
  if (!slot.computes()) return;

  health.set_gpus(whole_gpus(slot.shape()));
  health.set_before_jobs(checks_before_jobs(cluster, *slot.node_set()));
  // A host that is also the controller or takes logins must come up whatever its GPUs do.
  health.set_gates_slurmd(health.settings().cordon() && slot.role == rpc::COMPUTE);
  if (health.gpus() > 0 && !has_real_machines(cluster) && !slot.shape().discovered()) {
    health.set_nvidia_smi(fmt::format("{}/nvidia-smi", kStandInFolder));
    add_folder(orders, kStandInFolder, 0755);
    add_file(orders, health.nvidia_smi(), stand_in_nvidia_smi(slot.shape()), 0755);
  }
  add_exclusive_folder(orders, kScriptFolder);
  for (model::HealthScript& script : *health.mutable_settings()->mutable_scripts()) {
    add_file(orders, fmt::format("{}/{}", kScriptFolder, script.name()), script.script(), 0700);
    script.set_script(fingerprint(script.script()));
  }
  orders.set_end_boot(boot_to_end(slot, record));
}

}  // namespace hostler::steward
