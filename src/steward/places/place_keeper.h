#pragma once

#include <memory>
#include <vector>

#include "steward/node_keeper.h"
#include "steward/places/maintenance.h"
#include "steward/places/tree.h"

namespace hostler::steward {

// Writes what the provider says of the machines' hosts into the NodeKeeper's records, and passes it on to Slurm.
// Only the loop's thread may call it.
class PlaceKeeper {
 public:
  PlaceKeeper(NodeKeeper& keeper, Fleet& fleet) : keeper_(keeper), fleet_(fleet) {}

  // Before the book's orders are given, so that slurmctld starts with all the places that are known by then.
  void take_up(const std::shared_ptr<const OrderBook>& book);
  void take_in(const std::vector<rpc::Machine>& machines);
  // Call it while Slurm answers.
  void tell_slurm(const slurm::NodeStates& nodes);

 private:
  void take_in(const MachineSlot& slot, const rpc::Machine& machine);
  void note_maintenance(const std::string& name, const rpc::Machine& machine);
  // Where a machine is now goes before what `places` has.
  void add_known_places(slurm::Places& places);
  bool has_moved(const MachineSlot& slot);
  bool would_disturb(const slurm::NodeStates& nodes);
  void tell(const slurm::Places& places);

  NodeKeeper& keeper_;
  Fleet& fleet_;
  std::shared_ptr<const OrderBook> book_;
  MaintenanceReservations reservations_;
  // A node that has lost its machine keeps its leaf, which saves a restart.
  slurm::Places told_;
  int64_t last_told_ = 0;
  // When a machine last moved, or a restart would have disturbed.
  int64_t last_unrest_ = 0;
  // 0 while Slurm has every machine in its place.
  int64_t stale_since_ = 0;
};

void add_place(const MachineSlot& slot, const rpc::MachineRecord& record, rpc::Node& status);

}  // namespace hostler::steward
