#include "slurm/controller.h"

#include "slurm/change.h"

namespace hostler::slurm {
namespace {

void set_partition_state(const std::string& id, const std::string& state) {
  change({.argv = {"scontrol", "update", "PartitionName=" + id, "State=" + state}});
}

}  // namespace

int64_t read_controller_start() {
  const std::string settings = run_checked({.argv = {"scontrol", "show", "config"}, .env = {"SLURM_TIME_FORMAT=%s"}});
  for (const std::string& line : split(settings, '\n')) {
    if (line.starts_with("BOOT_TIME")) return parse_int(trim(line.substr(line.find('=') + 1))).value_or(0);
  }
  return 0;
}

void close_partition(const std::string& id) { set_partition_state(id, "INACTIVE"); }

void halt_partition(const std::string& id) { set_partition_state(id, "DOWN"); }

}  // namespace hostler::slurm
