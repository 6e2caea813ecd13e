#pragma once

#include <string>

#include "base/text.h"
#include "proto/resolved.pb.h"

// What the cluster's accounting needs of slurm.conf.
namespace hostler::slurm {

// Tracked resources, enforcement, priority and preemption.
Strings accounting_lines(const resolved::Cluster& cluster);
// Entries of the partition's line.
Strings partition_rules(const resolved::Partition& partition);

// Makes the QOS that partitions name, without which slurmctld does not start. Empty if they name none.
Strings partition_qos_command(const resolved::Cluster& cluster);

}  // namespace hostler::slurm
