#pragma once

#include <cstdint>
#include <string>

#include "base/text.h"
#include "proto/resolved.pb.h"
#include "slurm/installation.h"

// Slurm's configuration files, as pure functions of the cluster.
namespace hostler::slurm {

inline constexpr const char* kConfigFolder = "/etc/slurm";
inline constexpr const char* kHookFolder = "/etc/slurm/hooks";
inline constexpr const char* kStateFolder = "/var/lib/hostler/slurm";
inline constexpr const char* kSpoolFolder = "/var/spool/slurmd";
inline constexpr const char* kDatabaseName = "slurm_acct_db";

// Has a daemon's process id. With auth/slurm it listens there, and does not start unless its own user owns the folder.
std::string run_folder(const std::string& daemon);

std::string slurm_conf(const resolved::Cluster& cluster, const Installation& installation);
std::string slurmdbd_conf(const resolved::Cluster& cluster, const Installation& installation);
std::string gres_conf(const resolved::Cluster& cluster);
std::string cgroup_conf(const resolved::Cluster& cluster, const Installation& installation);
// slurmctld and every slurmd are restarted when this changes.
std::string revision(const resolved::Cluster& cluster, const Installation& installation);

// To run before each start of slurmctld, as its user. Empty if there is nothing to do.
Strings slurmctld_preparation(const resolved::Cluster& cluster, const Installation& installation,
                              const std::string& state_folder = kStateFolder);

// Runs the scripts of kConfigFolder/KIND.d in order, and stops at the first that fails. KIND is prolog or epilog.
// The lines of `opening` come first.
std::string script_runner(const std::string& kind, const std::string& opening = {});
// The same for task-prolog and task-epilog, which run as the job's user and keep their environment and output.
std::string task_script_runner(const std::string& kind);

// What the file says, or else the machine's memory less a margin.
int schedulable_memory_mib(const resolved::Shape& shape);
// Slurm's own SuspendTime: the longest of the node sets'. The steward ends the others' nodes sooner.
int slurm_suspend_seconds(const resolved::Cluster& cluster);
// From asking for a machine until it must be in service.
int boot_limit_seconds(const resolved::MachineGroup& group);

}  // namespace hostler::slurm
