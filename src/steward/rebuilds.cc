#include "steward/rebuilds.h"

namespace hostler::steward {
namespace {

// What is known of a group's present revision.
struct Trial {
  bool passed = false;
  bool failed = false;
  bool under_way = false;
  // The machine to try it on: the first idle one, or else the first.
  std::string candidate;
  bool candidate_is_idle = false;

  Rebuild verdict(const std::string& name) const {
    if (passed) return Rebuild::kWhenIdle;
    if (failed) return Rebuild::kHalted;
    return !under_way && name == candidate ? Rebuild::kWhenIdle : Rebuild::kAfterTrial;
  }
};

bool is_idle(const std::string& name, const slurm::NodeStates* slurm) {
  return slurm == nullptr || !slurm->contains(name) || !slurm->at(name).has_jobs();
}

// Such a host says nothing of new scripts, and must not hold up the others.
bool stands_aside(const rpc::MachineRecord& host) {
  return host.identity().empty() || host.silent_since() != 0 || !host.hardware_change().empty();
}

}  // namespace

std::map<std::string, Rebuild> plan_rebuilds(const OrderBook& book, const Records& records,
                                             const slurm::NodeStates* slurm, bool no_drain) {
  std::map<std::string, Rebuild> plan;
  std::map<const resolved::MachineGroup*, Trial> trials;
  std::vector<const MachineSlot*> waiting;
  for (const MachineSlot& slot : book.slots()) {
    const auto found = records.find(slot.name);
    if (slot.role == rpc::CONTROLLER && slot.host != nullptr) {
      const std::string had = found == records.end() ? "" : found->second.revision();
      if (had != book.revision(slot)) plan[slot.name] = had.empty() || no_drain ? Rebuild::kNow : Rebuild::kWhenIdle;
    }
    if (slot.role == rpc::CONTROLLER || slot.held || found == records.end()) continue;
    const rpc::MachineRecord& record = found->second;
    if (slot.host != nullptr && stands_aside(record)) {
      // The script may be what mends its hardware.
      const bool tries = !record.hardware_change().empty() && record.revision() != book.revision(slot);
      if (tries) plan[slot.name] = Rebuild::kWhenIdle;
      continue;
    }
    const bool unused = !record.joined() && (slot.host == nullptr || is_idle(slot.name, slurm));
    Trial& trial = trials[slot.group];
    const bool current = record.revision() == book.revision(slot);
    if (current || record.identity().empty()) {
      trial.passed |= current && record.joined();
      trial.failed |= current && !slot.dynamic && !record.failure().empty();
      trial.under_way |= !slot.dynamic && !record.joined();
    } else if (no_drain || unused || !same_shape(record.revision(), book.revision(slot))) {
      // Jobs on a machine of another shape would have made it a held one.
      plan[slot.name] = Rebuild::kNow;
    } else if (slot.dynamic) {
      plan[slot.name] = Rebuild::kWhenIdle;
    } else {
      waiting.push_back(&slot);
      if (trial.candidate.empty() || (!trial.candidate_is_idle && is_idle(slot.name, slurm))) {
        trial.candidate = slot.name;
        trial.candidate_is_idle = is_idle(slot.name, slurm);
      }
    }
  }
  for (const MachineSlot* slot : waiting) plan[slot->name] = trials[slot->group].verdict(slot->name);
  return plan;
}

}  // namespace hostler::steward
