#include "steward/places/place_keeper.h"

#include "base/json.h"
#include "spec/places.h"

namespace hostler::steward {
namespace {

// slurmctld takes a new tree only by a restart, so moves are gathered.
constexpr int kQuietSeconds = 5;
constexpr int kSecondsBetweenRestarts = 60;
constexpr int kLongestDelaySeconds = 600;

}  // namespace

void PlaceKeeper::take_up(const std::shared_ptr<const OrderBook>& book) {
  if (book_ == book) return;
  // Also where Slurm is not told, for the local provider lays out the nodes in this order.
  slurm::Places places = fleet_.foresee_places(node_names(book->slots()));
  book_ = book;
  if (!tells_topology(book->cluster())) return;
  places.merge(places_in(keeper_.record(book->slots().front().name).topology()));
  add_known_places(places);
  tell(places);
}

void PlaceKeeper::add_known_places(slurm::Places& places) {
  for (const MachineSlot& slot : book_->slots()) {
    const resolved::Place& place = place_of(slot, keeper_.record(slot.name));
    if (slot.host != nullptr || !place.block().empty()) places[slot.name] = place;
  }
}

void PlaceKeeper::tell(const slurm::Places& places) {
  const std::string& controller = book_->slots().front().name;
  const rpc::SlurmTopology& before = keeper_.record(controller).topology();
  rpc::SlurmTopology tree;
  tree.set_slurm_revision(book_->slurm_revision());
  set_leaves(book_->slots(), places, tree);
  told_ = places_in(tree);
  stale_since_ = 0;
  // Another revision restarts slurmctld anyway.
  if (before.slurm_revision() == tree.slurm_revision()) {
    tree.set_restarts(before.restarts());
    if (same_message(before, tree)) return;
    tree.set_restarts(before.restarts() + 1);
    last_told_ = unix_seconds();
    keeper_.gather_event(make_event("steward", "restarts slurmctld, to tell it where the nodes are now"));
  }
  *keeper_.change(controller).mutable_topology() = std::move(tree);
}

void PlaceKeeper::take_in(const std::vector<rpc::Machine>& machines) {
  std::map<std::string_view, const rpc::Machine*> by_name;
  for (const rpc::Machine& machine : machines) by_name[machine.name()] = &machine;
  for (const MachineSlot& slot : book_->slots()) {
    if (slot.host != nullptr || slot.role == rpc::CONTROLLER) continue;
    const auto found = by_name.find(slot.name);
    if (keeper_.record(slot.name).identity().empty()) {
      take_in(slot, rpc::Machine::default_instance());
    } else if (found != by_name.end() && found->second->running() && !keeper_.busy(slot.name)) {
      // One that has stopped keeps its last place, for the sake of its host's history.
      take_in(slot, *found->second);
    }
  }
}

void PlaceKeeper::take_in(const MachineSlot& slot, const rpc::Machine& machine) {
  const rpc::MachineRecord& record = keeper_.record(slot.name);
  if (machine.place().host() != record.place().host() || !same_sub_block(machine.place(), record.place())) {
    // A machine that reboots may be without a place for a while.
    if (machine.has_place()) *keeper_.change(slot.name).mutable_place() = machine.place();
    if (!machine.running()) keeper_.change(slot.name).clear_place();
    if (machine.has_place() && has_moved(slot)) last_unrest_ = unix_seconds();
  }
  note_maintenance(slot.name, machine);
}

void PlaceKeeper::note_maintenance(const std::string& name, const rpc::Machine& machine) {
  const rpc::MachineRecord& known = keeper_.record(name);
  const int64_t start = machine.maintenance_start();
  if (known.maintenance_start() == start && known.maintenance_end() == machine.maintenance_end()) return;
  if (start != 0 && start != known.maintenance_start()) {
    keeper_.gather_event(
        make_event(name, "host maintenance is announced, and stops it at " + format_time(start), true));
  } else if (start == 0 && machine.running()) {
    keeper_.gather_event(make_event(name, "has no host maintenance ahead any more"));
  }
  rpc::MachineRecord& record = keeper_.change(name);
  record.set_maintenance_start(start);
  record.set_maintenance_end(machine.maintenance_end());
}

bool PlaceKeeper::has_moved(const MachineSlot& slot) {
  const resolved::Place& place = keeper_.record(slot.name).place();
  if (!slot.computes() || place.block().empty()) return false;
  const auto told = told_.find(slot.name);
  return told == told_.end() || !same_sub_block(told->second, place);
}

// A restart would end the controller's prolog of a job that waits for its nodes, and slow a requeued job.
bool PlaceKeeper::would_disturb(const slurm::NodeStates& nodes) {
  return keeper_.jobs().follows_any() ||
         std::ranges::any_of(nodes, [this](const auto& entry) { return keeper_.busy(entry.first); }) ||
         std::ranges::count(keeper_.jobs().queue(), "CONFIGURING", &slurm::QueuedJob::state) > 0;
}

void PlaceKeeper::tell_slurm(const slurm::NodeStates& nodes) {
  const int64_t now = unix_seconds();
  reservations_.keep(wanted_reservations(book_->slots(), keeper_.records(), now), now);
  if (!tells_topology(book_->cluster()) ||
      std::ranges::none_of(book_->slots(), [this](const MachineSlot& slot) { return has_moved(slot); })) {
    stale_since_ = 0;
    return;
  }
  if (stale_since_ == 0) stale_since_ = now;
  if (would_disturb(nodes)) last_unrest_ = now;
  const bool suits = now >= last_unrest_ + kQuietSeconds && now >= last_told_ + kSecondsBetweenRestarts;
  if (!suits && now < stale_since_ + kLongestDelaySeconds) return;
  slurm::Places places = told_;
  add_known_places(places);
  tell(places);
}

void add_place(const MachineSlot& slot, const rpc::MachineRecord& record, rpc::Node& status) {
  if (const resolved::Place& place = place_of(slot, record); place.ByteSizeLong() > 0) *status.mutable_place() = place;
  if (record.maintenance_start() != 0) status.mutable_maintenance_time()->set_seconds(record.maintenance_start());
}

}  // namespace hostler::steward
