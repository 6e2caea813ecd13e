#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spec/machines.h"
#include "steward/state.h"

// Announced host maintenance, as reservations in Slurm.
namespace hostler::steward {

struct Reservation {
  int64_t start = 0;
  int64_t end = 0;
  Strings nodes;
};

// By name, which differs whenever anything else does.
using Reservations = std::map<std::string, Reservation>;

// One for each time of maintenance. Pure.
Reservations wanted_reservations(const std::vector<MachineSlot>& slots, const Records& records, int64_t now);

// Keeps hostler's own reservations as they are wanted, and leaves all others alone. It throws nothing.
class MaintenanceReservations {
 public:
  void keep(const Reservations& wanted, int64_t now);

 private:
  // The names that were wanted at the last look. Absent until Slurm has had them all.
  std::optional<Strings> kept_;
  int64_t last_look_ = 0;
};

}  // namespace hostler::steward
