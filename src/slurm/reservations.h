#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"

// Reservations that keep jobs off nodes, through scontrol.
namespace hostler::slurm {

// The names in the output of `scontrol -o show reservations`.
Strings parse_reservation_names(std::string_view output);
Strings read_reservation_names();

// No job starts on the nodes unless its time limit ends before `start`. Those that run are left alone.
void reserve_for_maintenance(const std::string& name, const Strings& nodes, int64_t start, int64_t end);
void delete_reservation(const std::string& name);

}  // namespace hostler::slurm
