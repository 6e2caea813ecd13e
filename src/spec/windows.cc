#include "spec/windows.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "base/time.h"
#include "spec/machines.h"

namespace hostler {
namespace {

constexpr int kHour = 3600;
constexpr int kDay = 24 * kHour;
constexpr int kWeek = 7 * kDay;
// Unix time began on a Thursday.
constexpr int kFirstMonday = 4 * kDay;

}  // namespace

void resolve_windows(const model::Cluster& spec, resolved::Cluster& cluster) {
  for (const model::MaintenanceWindow& given : spec.maintenance_policy().windows()) {
    const model::TimeOfDay& time = given.start_time();
    resolved::Window& window = *cluster.add_maintenance_windows();
    window.set_start_seconds(((given.day() - model::MaintenanceWindow::MONDAY) * kDay) + (time.hours() * kHour) +
                             (time.minutes() * 60) + time.seconds());
    window.set_length_seconds(static_cast<int>(given.duration().seconds()));
  }
}

bool is_disruptive(const resolved::Cluster& running, const resolved::Cluster& wanted) {
  // Runners may be large, and nodes many.
  std::map<std::vector<const resolved::MachineGroup*>, std::string> revisions;
  const auto revision = [&](const MachineSlot& slot) -> const std::string& {
    std::string& known = revisions[slot.groups()];
    if (known.empty()) known = machine_revision(slot);
    return known;
  };
  std::map<std::string, MachineSlot> staying;
  for (const MachineSlot& slot : machine_slots(wanted)) staying.emplace(slot.name, slot);
  return std::ranges::any_of(machine_slots(running), [&](const MachineSlot& was) {
    // The controller changes in place.
    if (was.held || (was.role == rpc::CONTROLLER && !was.computes())) return false;
    const auto found = staying.find(was.name);
    if (found == staying.end()) return true;
    const MachineSlot& is = found->second;
    return (was.computes() && !is.computes()) || revision(was) != revision(is) ||
           (was.host != nullptr && !same_message(was.shape(), is.shape()));
  });
}

int64_t next_window(const resolved::Cluster& cluster, int64_t now) {
  if (cluster.ignore_windows() || cluster.maintenance_windows().empty()) return 0;
  int64_t wait = kWeek;
  for (const resolved::Window& window : cluster.maintenance_windows()) {
    const int64_t since_start = (now - kFirstMonday - window.start_seconds()) % kWeek;
    if (since_start < window.length_seconds()) return 0;
    wait = std::min(wait, kWeek - since_start);
  }
  return now + wait;
}

std::string describe_windows(const resolved::Cluster& cluster) {
  constexpr std::array kDays{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
  Strings parts;
  for (const resolved::Window& window : cluster.maintenance_windows()) {
    const int start = window.start_seconds();
    parts.push_back(fmt::format("{} {:02}:{:02}{} UTC for {}", kDays.at(start / kDay), start % kDay / kHour,
                                start % kHour / 60, start % 60 == 0 ? "" : fmt::format(":{:02}", start % 60),
                                format_duration(window.length_seconds())));
  }
  return join(parts, ", ");
}

}  // namespace hostler
