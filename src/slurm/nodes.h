#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/text.h"

// Reads and changes the nodes' states, through scontrol.
namespace hostler::slurm {

struct NodeState {
  // The base state, then its flags: IDLE, CLOUD, POWERED_DOWN.
  Strings states;
  std::string reason;
  int64_t last_busy = 0;
  // The only sign of jobs while the state is UNKNOWN, as after slurmctld's start.
  int64_t allocated_cpus = 0;
  int64_t allocated_gpus = 0;
  int64_t reason_time = 0;

  bool is(std::string_view state) const;
  bool off() const { return is("POWERED_DOWN") || is("POWERING_DOWN"); }
  bool has_jobs() const { return allocated_cpus > 0 || is("ALLOCATED") || is("MIXED") || is("COMPLETING"); }
};

using NodeStates = std::map<std::string, NodeState>;

// The output of `scontrol show nodes`, with times as Unix seconds.
NodeStates parse_nodes(std::string_view output);
NodeStates read_nodes();

// Makes slurmctld look the names up again. It keeps a static node's address, though a new machine may have another.
void forget_addresses(const Strings& names);

// Slurm shows a reason on one line, and takes it from a command line.
std::string one_line(std::string_view text);

// `state` is one of scontrol's: DOWN, RESUME, POWER_DOWN. The reason may be empty.
void update_nodes(const Strings& names, const std::string& state, const std::string& reason);

}  // namespace hostler::slurm
