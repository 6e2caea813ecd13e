#pragma once

#include <map>
#include <string>
#include <vector>

#include "spec/machines.h"
#include "steward/state.h"

namespace hostler::steward {

// How much mending each node set may have now. All of it follows from the records, and so outlives the steward.
class Rations {
 public:
  Rations() = default;
  // Failures before `forgiven` earn no pause.
  Rations(const std::vector<MachineSlot>& slots, const Records& records, int64_t forgiven);

  // Its node set's, without the dynamic nodes that have none.
  int machines(const MachineSlot& slot) const { return set_of(slot).machines; }
  bool has_turn(const MachineSlot& slot) const;
  void take_turn(const MachineSlot& slot) { ++sets_[slot.node_set()].under_way; }
  int64_t replace_time(const MachineSlot& slot, const rpc::Repair& repair) const;
  // Until then no dynamic node of its set gets a machine, because those that did have failed their checks.
  int64_t pool_time(const MachineSlot& slot) const;

 private:
  // Of new machines that were no better. One node's alone say nothing of its set.
  struct Failures {
    int nodes = 0;
    int count = 0;
    int64_t last = 0;

    void add(int failures, int64_t time);
    int64_t pause_end() const;
  };
  struct Set {
    int machines = 0;
    int under_way = 0;
    Failures replacements;
    Failures pool;
  };

  const Set& set_of(const MachineSlot& slot) const;

  std::map<const resolved::MachineGroup*, Set> sets_;
  int64_t forgiven_ = 0;
};

}  // namespace hostler::steward
