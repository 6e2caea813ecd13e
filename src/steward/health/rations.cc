#include "steward/health/rations.h"

#include "base/health_checks.h"
#include "steward/health/repair_plan.h"

namespace hostler::steward {

void Rations::Failures::add(int failures, int64_t time) {
  ++nodes;
  count += failures;
  last = std::max(last, time);
}

int64_t Rations::Failures::pause_end() const { return nodes < 2 ? 0 : last + replacement_pause_seconds(count); }

Rations::Rations(const std::vector<MachineSlot>& slots, const Records& records, int64_t forgiven)
    : forgiven_(forgiven) {
  std::map<const resolved::MachineGroup*, int64_t> last_success;
  std::vector<std::pair<const resolved::MachineGroup*, const rpc::MachineRecord*>> stillborn;
  for (const MachineSlot& slot : slots) {
    const auto found = records.find(slot.name);
    if (!slot.computes() || found == records.end()) continue;
    const rpc::MachineRecord& record = found->second;
    const rpc::Repair& repair = record.repair();
    Set& set = sets_[slot.node_set()];
    if (!slot.dynamic || !record.identity().empty()) ++set.machines;
    if (repair.under_way()) ++set.under_way;
    if (repair.failed_replacements() > 0 && repair.failure_time() >= forgiven) {
      set.replacements.add(repair.failed_replacements(), repair.failure_time());
    }
    if (!slot.dynamic) continue;
    if (record.last_failure().starts_with(checks::kFailureOpening)) {
      stillborn.emplace_back(slot.node_set(), &record);
    } else if (record.failures() == 0 && (record.joined() || record.identity().empty())) {
      last_success[slot.node_set()] = std::max(last_success[slot.node_set()], record.create_time());
    }
  }
  for (const auto& [group, record] : stillborn) {
    const int64_t time = record->retry_time() - retry_delay_seconds(record->failures());
    if (time >= forgiven && record->create_time() > last_success[group])
      sets_[group].pool.add(record->failures(), time);
  }
}

const Rations::Set& Rations::set_of(const MachineSlot& slot) const {
  static const Set empty;
  const auto found = sets_.find(slot.node_set());
  return found == sets_.end() ? empty : found->second;
}

bool Rations::has_turn(const MachineSlot& slot) const {
  return set_of(slot).under_way < repair_ration(set_of(slot).machines);
}

int64_t Rations::replace_time(const MachineSlot& slot, const rpc::Repair& repair) const {
  const int64_t own = repair.failure_time() + replacement_pause_seconds(repair.failed_replacements());
  return std::max(repair.failure_time() >= forgiven_ ? own : 0, set_of(slot).replacements.pause_end());
}

int64_t Rations::pool_time(const MachineSlot& slot) const { return set_of(slot).pool.pause_end(); }

}  // namespace hostler::steward
