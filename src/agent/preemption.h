#pragma once

#include <functional>
#include <string>

#include "base/files.h"
#include "base/text.h"

namespace hostler::agent {

// Waits until the metadata server at HOST[:PORT] says that the cloud is about to take this machine.
void await_preemption(const std::string& metadata_host);
// The same for a sandbox, whose simulated host has this folder.
void await_simulated_preemption(const fs::path& host_folder);

// Puts the node's batch jobs back in the queue, which sends each of their processes, on every node, a SIGTERM and
// leaves them Slurm's KillWait to save their work. Other jobs get the signal alone. `announce` first hears of the batch
// jobs.
void evict_jobs(const std::string& node, const std::function<void(const Strings& requeued)>& announce);

}  // namespace hostler::agent
