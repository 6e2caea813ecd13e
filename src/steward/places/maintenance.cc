#include "steward/places/maintenance.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/error.h"
#include "base/log.h"
#include "slurm/reservations.h"

namespace hostler::steward {
namespace {

constexpr std::string_view kPrefix = "hostler-maintenance-";
constexpr int64_t kHour = 3600;
// slurmctld loses a new reservation if it crashes.
constexpr int kSecondsBetweenLooks = 30;

// While the machine still runs with its announcement, the maintenance is yet to come.
int64_t reserved_until(const rpc::MachineRecord& record, int64_t now) {
  constexpr int kMargin = 60;
  const int64_t end = std::max(record.maintenance_end(), record.maintenance_start() + (2 * kMargin));
  return now + kMargin < end ? end : end + ((((now + kMargin - end) / kHour) + 1) * kHour);
}

bool succeeds(const std::function<void()>& command) {
  try {
    command();
  } catch (const Error& error) {
    log("{}", error.what());
    return false;
  }
  return true;
}

}  // namespace

Reservations wanted_reservations(const std::vector<MachineSlot>& slots, const Records& records, int64_t now) {
  std::map<std::pair<int64_t, int64_t>, Strings> by_time;
  for (const MachineSlot& slot : slots) {
    const auto found = records.find(slot.name);
    if (!slot.computes() || found == records.end() || found->second.maintenance_start() == 0) continue;
    by_time[{found->second.maintenance_start(), reserved_until(found->second, now)}].push_back(slot.name);
  }
  Reservations wanted;
  for (auto& [time, nodes] : by_time) {
    const std::string mark = fingerprint(fmt::format("{} {} {}", time.first, time.second, join(nodes, ",")));
    wanted[fmt::format("{}{}", kPrefix, mark.substr(0, 8))] = {time.first, time.second, std::move(nodes)};
  }
  return wanted;
}

void MaintenanceReservations::keep(const Reservations& wanted, int64_t now) {
  Strings names;
  for (const auto& [name, reservation] : wanted) names.push_back(name);
  if (kept_ == names && (names.empty() || now < last_look_ + kSecondsBetweenLooks)) return;
  // After a failure, one try a second is enough.
  if (std::exchange(last_look_, now) == now && !kept_) return;
  kept_.reset();
  Strings present;
  if (!succeeds([&] { present = slurm::read_reservation_names(); })) return;
  bool complete = true;
  // The new come first, so that a node that stays reserved is never free in between.
  for (const auto& entry : wanted) {
    if (std::erase(present, entry.first) > 0) continue;
    const Reservation& one = entry.second;
    complete &= succeeds([&] { slurm::reserve_for_maintenance(entry.first, one.nodes, one.start, one.end); });
  }
  for (const std::string& name : present) {
    if (name.starts_with(kPrefix)) complete &= succeeds([&] { slurm::delete_reservation(name); });
  }
  if (complete) kept_ = std::move(names);
}

}  // namespace hostler::steward
