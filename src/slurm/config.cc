#include "slurm/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/crypto.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "hardware/shape.h"
#include "slurm/accounting_config.h"
#include "slurm/cloud_hooks.h"
#include "slurm/node_lines.h"
#include "slurm/settings.h"
#include "spec/health.h"
#include "spec/machines.h"
#include "spec/offers.h"
#include "spec/places.h"

namespace hostler::slurm {
namespace {

constexpr const char* kHeader = "# Written by hostler from the cluster file. Changes made here are lost.";

std::string as_file(const Strings& lines) { return fmt::format("{}\n{}\n", kHeader, join(lines, "\n")); }

void append(Strings& lines, const Strings& more) { lines.insert(lines.end(), more.begin(), more.end()); }

std::string auth_type(const Installation& installation) {
  return installation.auth == Auth::kMunge ? "munge" : "slurm";
}

bool is_confined(const resolved::Cluster& cluster) { return has_real_machines(cluster) && !cluster.unconfined(); }

// A host's name may resolve to its loopback address, or to another network's, so Slurm is given the address.
std::string controller_address(const resolved::Cluster& cluster) {
  return cluster.controller().hosts().empty() ? "" : cluster.controller().hosts(0).address();
}

Strings slurmd_lines(const resolved::Cluster& cluster) {
  Strings lines = is_confined(cluster)
                      ? Strings{"ProctrackType=proctrack/cgroup", "TaskPlugin=task/cgroup,task/affinity"}
                      : Strings{"ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none"};
  // A sandbox claims a shape that the host lacks.
  if (!has_real_machines(cluster)) lines.emplace_back("SlurmdParameters=config_overrides");
  // From 23.02 slurmd would count fewer cores than were discovered.
  if (is_of_hosts(cluster)) lines.emplace_back("SlurmdParameters=allow_ecores");
  return lines;
}

Strings daemon_lines(const resolved::Cluster& cluster, const Installation& installation) {
  const std::string address = controller_address(cluster);
  Strings lines{
      "ClusterName=" + cluster.name(),
      "SlurmctldHost=" + controller_name(cluster) + (address.empty() ? "" : "(" + address + ")"),
      "SlurmUser=slurm",
      "AuthType=auth/" + auth_type(installation),
      "CredType=cred/" + auth_type(installation),
      fmt::format("StateSaveLocation={}", kStateFolder),
      fmt::format("SlurmdSpoolDir={}", kSpoolFolder),
      fmt::format("SlurmctldPidFile={}/slurmctld.pid", run_folder("slurmctld")),
      fmt::format("SlurmdPidFile={}/slurmd.pid", run_folder("slurmd")),
      fmt::format("SlurmctldLogFile={}/slurmctld.log", layout::kLogs),
      fmt::format("SlurmdLogFile={}/slurmd.log", layout::kLogs),
      "MailProg=/bin/true",
      "ReturnToService=2",
      // No message is relayed through another node, which may be about to go.
      "TreeWidth=65533",
      "SlurmctldParameters=cloud_dns,power_save_interval=1",
  };
  // Commands wait this long for a slurmctld that restarts, which may stall on the name of a machine that is not there.
  if (cluster.has_cloud()) lines.emplace_back("MessageTimeout=30");
  return lines;
}

Strings job_lines(const resolved::Cluster& cluster, const Installation& installation) {
  const std::string address = controller_address(cluster);
  Strings lines{
      "SelectType=select/cons_tres",
      "SelectTypeParameters=CR_Core_Memory",
      "SchedulerParameters=batch_sched_delay=0,bf_continue,nohold_on_prolog_fail,salloc_wait_nodes",
      "GresTypes=gpu",
      installation.pmix ? "MpiDefault=pmix" : "MpiDefault=none",
      "AccountingStorageType=accounting_storage/slurmdbd",
      "AccountingStorageHost=" + (address.empty() ? controller_name(cluster) : address),
      "AccountingStoreFlags=job_comment",
      is_confined(cluster) ? "JobAcctGatherType=jobacct_gather/cgroup" : "JobAcctGatherType=jobacct_gather/linux",
  };
  const bool has_hooks = cluster.external_prolog_epilog() || has_cloud_hooks(cluster);
  // GPUs must have been checked, and their networks be up, on all of a job's nodes before its script starts.
  const bool defers_script = checks_before_jobs(cluster) || has_cloud_hooks(cluster);
  if (!cluster.prolog_scripts().empty() || has_hooks || defers_script) {
    append(lines, {fmt::format("Prolog={}/prolog", kHookFolder),
                   defers_script ? "PrologFlags=Alloc,DeferBatch" : "PrologFlags=Alloc"});
  }
  if (installation.imex && has_imex_nodes(cluster)) lines.emplace_back("SwitchType=switch/nvidia_imex");
  if (!cluster.epilog_scripts().empty() || has_hooks) {
    lines.push_back(fmt::format("Epilog={}/epilog", kHookFolder));
  }
  if (!cluster.task_prolog_scripts().empty()) lines.push_back(fmt::format("TaskProlog={}/task-prolog", kHookFolder));
  if (!cluster.task_epilog_scripts().empty()) lines.push_back(fmt::format("TaskEpilog={}/task-epilog", kHookFolder));
  return lines;
}

// How long the provider may take before a machine's boot begins. Flex-start's queue has no limit.
int asking_seconds(const resolved::MachineGroup& group) {
  constexpr int kForEachOffer = 900;
  return has_flex_start(group) ? UINT16_MAX : group.offers_size() * kForEachOffer;
}

Strings power_saving_lines(const resolved::Cluster& cluster, const Installation& installation) {
  if (slurm_suspend_seconds(cluster) == 0) return {};
  Strings static_nodes;
  int boot_limit = 0;
  for (const NodeRun& run : node_runs(cluster)) {
    if (!run.first.dynamic) static_nodes.push_back(run.hostlist);
    const resolved::MachineGroup& set = *run.first.node_set();
    boot_limit = std::max(boot_limit, boot_limit_seconds(set) + asking_seconds(set));
  }
  Strings lines{
      fmt::format("ResumeProgram={}/nudge", kHookFolder),
      fmt::format("ResumeFailProgram={}/nudge", kHookFolder),
      fmt::format("SuspendProgram={}/nudge", kHookFolder),
      // Slurm looks at a job on new nodes every 30 s, and when this program ends.
      fmt::format("PrologSlurmctld={}/await-nodes", kHookFolder),
      fmt::format("SuspendTime={}", slurm_suspend_seconds(cluster)),
      "SuspendTimeout=2",
      // The steward, which knows the cause, gives up first. The setting holds 16 bits.
      fmt::format("ResumeTimeout={}", std::min(boot_limit + 60, 65000)),
      "ResumeRate=0",
      "SuspendRate=0",
  };
  if (!static_nodes.empty()) lines.push_back("SuspendExcNodes=" + join(static_nodes, ","));
  if (installation.hides_cloud_nodes) lines.emplace_back("PrivateData=cloud");
  return lines;
}

// A partition's default would override the file's own for the cluster, and cannot stand beside the other kinds.
bool sets_default_memory(const resolved::Cluster& cluster, const resolved::Partition& partition) {
  return std::ranges::any_of(
      std::array{"DefMemPerCPU", "DefMemPerNode", "DefMemPerGPU", "MaxMemPerCPU"},
      [&](const char* key) { return find_setting(cluster.config(), key) || find_setting(partition.config(), key); });
}

std::string partition_line(const resolved::Cluster& cluster, const resolved::Partition& partition,
                           const std::vector<NodeRun>& runs) {
  Strings hostlists;
  // Without a default, a job that names no memory would take all of a node's.
  int memory_per_cpu = INT_MAX;
  for (const NodeRun& run : runs) {
    if (!in_partition(run.first, partition)) continue;
    hostlists.push_back(run.hostlist);
    const resolved::Shape& shape = run.first.shape();
    memory_per_cpu = std::min(memory_per_cpu, schedulable_memory_mib(shape) / std::max(1, shape.cpus()));
  }
  Strings entries{"PartitionName=" + partition.id(), "Nodes=" + (hostlists.empty() ? "\"\"" : join(hostlists, ","))};
  if (!hostlists.empty() && !sets_default_memory(cluster, partition)) {
    entries.push_back(fmt::format("DefMemPerCPU={}", memory_per_cpu));
  }
  if (partition.id() == cluster.default_partition()) entries.emplace_back("Default=YES");
  if (partition.exclusive()) entries.emplace_back("OverSubscribe=EXCLUSIVE");
  append(entries, partition_rules(partition));
  return join(with_settings(entries, partition.config()), " ");
}

}  // namespace

std::string run_folder(const std::string& daemon) { return daemon == "sackd" ? "/run/slurm" : "/run/" + daemon; }

std::string slurm_conf(const resolved::Cluster& cluster, const Installation& installation) {
  Strings lines = daemon_lines(cluster, installation);
  if (installation.runs_sackd_everywhere()) lines.emplace_back("AuthInfo=disable_sack");
  append(lines, slurmd_lines(cluster));
  append(lines, job_lines(cluster, installation));
  if (tells_topology(cluster)) lines.push_back(fmt::format("TopologyPlugin={}", kTreePlugin));
  append(lines, accounting_lines(cluster));
  append(lines, power_saving_lines(cluster, installation));
  lines = with_settings(lines, cluster.config());
  const std::vector<NodeRun> runs = node_runs(cluster);
  for (const NodeRun& run : runs) lines.push_back(node_line(run));
  for (const auto& partition : cluster.partitions()) lines.push_back(partition_line(cluster, partition, runs));
  // slurmctld does not start without a node and a partition. No file can choose these names.
  if (runs.empty()) lines.emplace_back("NodeName=no_nodes State=FUTURE");
  if (cluster.partitions().empty()) lines.emplace_back("PartitionName=no.nodes Nodes=\"\" State=INACTIVE Hidden=YES");
  // Slurm ends the jobs of a partition that it does not find.
  for (const std::string& id : cluster.held_partitions()) {
    lines.push_back(fmt::format("PartitionName={} Nodes=\"\" State=INACTIVE", id));
  }
  return as_file(lines);
}

std::string slurmdbd_conf(const resolved::Cluster& cluster, const Installation& installation) {
  return as_file({
      // slurmdbd refuses to start under any other name than the machine's own, which may change.
      "DbdHost=" + (has_real_machines(cluster) ? "localhost" : controller_name(cluster)),
      "SlurmUser=slurm",
      "AuthType=auth/" + auth_type(installation),
      fmt::format("PidFile={}/slurmdbd.pid", run_folder("slurmdbd")),
      fmt::format("LogFile={}/slurmdbd.log", layout::kLogs),
      // Otherwise a login with capitals matches no association.
      "Parameters=PreserveCaseUser",
      "StorageType=accounting_storage/mysql",
      // The database knows its one user by the Unix socket, so there is no password.
      "StorageHost=localhost",
      "StorageUser=slurm",
      fmt::format("StorageLoc={}", kDatabaseName),
  });
}

std::string gres_conf(const resolved::Cluster& cluster) {
  Strings lines;
  for (const NodeRun& run : node_runs(cluster)) append(lines, gres_lines(run));
  return as_file(lines);
}

std::string revision(const resolved::Cluster& cluster, const Installation& installation) {
  return fingerprint(slurm_conf(cluster, installation) + gres_conf(cluster));
}

std::string cgroup_conf(const resolved::Cluster& cluster, const Installation& installation) {
  if (is_confined(cluster)) {
    return as_file({
        "CgroupPlugin=autodetect",
        "ConstrainCores=yes",
        "ConstrainRAMSpace=yes",
        // Otherwise a job at its limit swaps instead of ending.
        "ConstrainSwapSpace=yes",
        "ConstrainDevices=yes",
        // A machine without D-Bus cannot ask systemd for the jobs' cgroup.
        "IgnoreSystemdOnFailure=yes",
    });
  }
  // Naming the old plugin, which does nothing until used, keeps slurmd from looking for the host's cgroups.
  return as_file({installation.can_disable_cgroups ? "CgroupPlugin=disabled" : "CgroupPlugin=cgroup/v1"});
}

Strings slurmctld_preparation(const resolved::Cluster& cluster, const Installation& installation,
                              const std::string& state_folder) {
  // It first writes them all after five minutes, so a crash before that would be the cluster's end. Without the file
  // clustername it starts as for the first time, and still reads what there is.
  constexpr const char* kScript =
      R"sh(for file in assoc_usage fed_mgr_state job_state node_state resv_state trigger_state; do
  [ -e "$0/$file" ] || rm -f "$0/clustername"
done
exec "$@"
)sh";
  Strings command = partition_qos_command(cluster);
  if (installation.wants_whole_state) command.insert(command.begin(), {"sh", "-c", kScript, state_folder});
  return command;
}

std::string script_runner(const std::string& kind, const std::string& opening) {
  return fmt::format(R"(#!/bin/sh
{header}
export PATH={path}
{opening}exec >>{logs}/{kind}.log 2>&1
for script in {folder}/{kind}.d/*; do
  [ -e "$script" ] || continue
  "$script" && continue
  status=$?
  echo "job $SLURM_JOB_ID: $script exited with status $status"
  exit $status
done
)",
                     fmt::arg("header", kHeader), fmt::arg("path", kSystemPath), fmt::arg("logs", layout::kLogs),
                     fmt::arg("kind", kind), fmt::arg("folder", kConfigFolder), fmt::arg("opening", opening));
}

std::string task_script_runner(const std::string& kind) {
  // Slurm reads a task prolog's output by lines, so each script's must end its last one.
  return fmt::format(R"(#!/bin/sh
{}
for script in {}/{}.d/*; do
  [ -e "$script" ] || continue
  output=$("$script") || exit
  [ -z "$output" ] || printf '%s\n' "$output"
done
)",
                     kHeader, kConfigFolder, kind);
}

int schedulable_memory_mib(const resolved::Shape& shape) {
  if (shape.real_memory_mib() > 0) return shape.real_memory_mib();
  return shape.memory_mib() - memory_margin_mib(shape.memory_mib());
}

int slurm_suspend_seconds(const resolved::Cluster& cluster) {
  int longest = 0;
  for (const auto& set : cluster.node_sets()) {
    if (set.dynamic_count() > 0) longest = std::max(longest, set.suspend_seconds());
  }
  return longest;
}

int boot_limit_seconds(const resolved::MachineGroup& group) {
  constexpr int kWithoutScript = 300;
  const bool has_scripts = !group.startup_script().empty() || !group.runners().empty();
  return std::max(group.boot_timeout_seconds(), kWithoutScript + (has_scripts ? group.startup_timeout_seconds() : 0));
}

}  // namespace hostler::slurm
