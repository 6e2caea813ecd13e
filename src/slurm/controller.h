#pragma once

#include <cstdint>
#include <string>

// slurmctld itself, and its partitions.
namespace hostler::slurm {

// In Unix seconds.
int64_t read_controller_start();

// No job is accepted or started there until slurmctld restarts.
void close_partition(const std::string& id);
// It takes jobs, and starts none.
void halt_partition(const std::string& id);

}  // namespace hostler::slurm
