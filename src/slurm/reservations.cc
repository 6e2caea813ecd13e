#include "slurm/reservations.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/time.h"
#include "slurm/change.h"
#include "spec/hostlist.h"

namespace hostler::slurm {

Strings parse_reservation_names(std::string_view output) {
  constexpr std::string_view kKey = "ReservationName=";
  Strings names;
  for (const std::string& line : split(output, '\n')) {
    if (line.starts_with(kKey)) names.push_back(line.substr(kKey.size(), line.find(' ') - kKey.size()));
  }
  return names;
}

Strings read_reservation_names() {
  return parse_reservation_names(run_checked({.argv = {"scontrol", "-o", "show", "reservations"}}));
}

void reserve_for_maintenance(const std::string& name, const Strings& nodes, int64_t start, int64_t end) {
  // Slurm refuses a start that is long past. "uts" marks Unix seconds.
  change({.argv = {"scontrol", "create", "reservation", "ReservationName=" + name,
                   fmt::format("StartTime=uts{}", std::max(start, unix_seconds())), fmt::format("EndTime=uts{}", end),
                   "Users=root", "Flags=MAINT,IGNORE_JOBS", "Nodes=" + compress_hostlist(nodes)}});
}

void delete_reservation(const std::string& name) {
  change({.argv = {"scontrol", "delete", "ReservationName=" + name}});
}

}  // namespace hostler::slurm
