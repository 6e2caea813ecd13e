#include "providers/local/data_centre.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/simulated_host.h"
#include "base/time.h"

namespace hostler::local {
namespace {

// Of the controller and the login nodes. It has any number of hosts.
constexpr int kServiceSubBlock = -1;
constexpr int kMaintenanceSeconds = 600;

void set_flag(const fs::path& file, bool present) {
  if (!present) fs::remove(file);
  if (present && !fs::exists(file)) write_file(file, "");
}

}  // namespace

DataCentre::DataCentre(resolved::Topology layout, fs::path file, fs::path folders)
    : layout_(std::move(layout)), file_(std::move(file)), folders_(std::move(folders)) {
  if (!state_.ParseFromString(read_file_if_present(file_).value_or(""))) state_.Clear();
}

resolved::Place DataCentre::place_at(int sub_block, int slot) const {
  const bool service = sub_block == kServiceSubBlock;
  resolved::Place place;
  place.set_block(fmt::format("b{}", service ? 0 : 1 + (sub_block / layout_.sub_blocks_per_block())));
  place.set_sub_block(fmt::format("s{}", service ? 1 : 1 + (sub_block % layout_.sub_blocks_per_block())));
  place.set_host(fmt::format("{}-{}-h{}", place.block(), place.sub_block(), slot + 1));
  return place;
}

DataCentre::Host& DataCentre::settle(const std::string& machine, int sub_block, int slot) {
  const resolved::Place place = place_at(sub_block, slot);
  Host& host = (*state_.mutable_hosts())[place.host()];
  *host.mutable_place() = place;
  host.set_sub_block(sub_block);
  host.set_machine(machine);
  (*state_.mutable_homes())[machine] = place.host();
  return host;
}

DataCentre::Host& DataCentre::home_of(const std::string& machine, bool computes) {
  if (const auto home = state_.homes().find(machine); home != state_.homes().end())
    return state_.mutable_hosts()->at(home->second);
  if (computes) {
    const int index = state_.placed();
    state_.set_placed(index + 1);
    return settle(machine, index / layout_.hosts_per_sub_block(), index % layout_.hosts_per_sub_block());
  }
  int slot = 0;
  while (state_.hosts().contains(place_at(kServiceSubBlock, slot).host())) ++slot;
  return settle(machine, kServiceSubBlock, slot);
}

DataCentre::Host& DataCentre::spare_for(const std::string& machine, const Host& home,
                                        const rpc::MachineRequest& request) {
  const auto is_free = [&](int sub_block, int slot) {
    const std::string name = place_at(sub_block, slot).host();
    if (std::ranges::count(request.avoid_hosts(), name) > 0) return false;
    const auto found = state_.hosts().find(name);
    return found == state_.hosts().end() ||
           (state_.homes().at(found->second.machine()) != name && !found->second.gpu_lost());
  };
  const int own = home.sub_block();
  for (int slot = 0; own == kServiceSubBlock; ++slot) {
    if (is_free(own, slot)) return settle(machine, own, slot);
  }
  // Its own sub-block, then its block's from the first on, then the later blocks'.
  const int first = own - (own % layout_.sub_blocks_per_block());
  for (int step = -1;; ++step) {
    const int sub_block = step < 0 ? own : first + step;
    for (int spare = 0; spare < kSparesPerSubBlock; ++spare) {
      const int slot = layout_.hosts_per_sub_block() + spare;
      if (is_free(sub_block, slot)) return settle(machine, sub_block, slot);
    }
  }
}

void DataCentre::publish(const Host& host) const {
  const fs::path folder = folders_ / host.place().host();
  if (!fs::exists(folder)) return;
  set_flag(folder / simulated_host::kGpuEcc, host.gpu_ecc());
  set_flag(folder / simulated_host::kGpuLost, host.gpu_lost());
  set_flag(folder / simulated_host::kPreempted, host.preemption_time() != 0);
  // It fails where no agent listens. That one finds the file when it starts.
  if (host.preemption_time() != 0)
    Fd(open((folder / simulated_host::kBell).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)).close();
}

void DataCentre::save() const { write_file(file_, state_.SerializeAsString()); }

std::map<std::string, resolved::Place> DataCentre::foresee(const Strings& nodes) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, resolved::Place> places;
  for (const std::string& node : nodes) places[node] = home_of(node, true).place();
  save();
  return places;
}

fs::path DataCentre::move_in(const rpc::MachineRequest& request) {
  const std::scoped_lock lock(mutex_);
  const bool computes = request.role() == rpc::COMPUTE;
  if (computes && std::ranges::count(state_.sold_out(), request.group()) > 0)
    throw Error(ErrorKind::kNoCapacity, "a stockout drill is under way");
  const bool is_known = state_.homes().contains(request.name());
  Host* host = &home_of(request.name(), computes);
  const std::string before = is_known ? host->SerializeAsString() : "";
  // All that belonged to the last machine.
  const auto vacate = [](Host& left) {
    left.clear_gpu_ecc();
    left.clear_preemption_time();
    left.clear_stop_cause();
    if (left.maintenance_time() <= unix_seconds()) left.clear_maintenance_time();
  };
  vacate(*host);
  // As in a cloud, no new machine is put on a host that has maintenance ahead.
  if (host->maintenance_time() != 0 || std::ranges::count(request.avoid_hosts(), host->place().host()) > 0) {
    host->clear_maintenance_time();
    host = &spare_for(request.name(), *host, request);
    vacate(*host);
  }
  if (host->SerializeAsString() != before) save();

  fs::path folder = folders_ / host->place().host();
  make_folder(folder, 0755);
  const fs::path bell = folder / simulated_host::kBell;
  if (computes && !fs::exists(bell)) checked(mkfifo(bell.c_str(), 0600), "make " + bell.string());
  publish(*host);
  return folder;
}

fs::path DataCentre::reset(const std::string& machine) {
  fs::path folder;
  edit_host_of(machine, [&](Host& host) {
    host.clear_gpu_ecc();
    folder = folders_ / host.place().host();
  });
  return folder;
}

void DataCentre::describe(rpc::Machine& machine) {
  const std::scoped_lock lock(mutex_);
  const auto home = state_.homes().find(machine.name());
  if (home == state_.homes().end()) return;
  const Host& host = state_.hosts().at(home->second);
  *machine.mutable_place() = host.place();
  if (!machine.running()) machine.set_message(host.stop_cause());
  if (host.maintenance_time() == 0) return;
  machine.set_maintenance_start(host.maintenance_time());
  machine.set_maintenance_end(host.maintenance_time() + kMaintenanceSeconds);
}

void DataCentre::edit_host_of(const std::string& machine, const std::function<void(Host&)>& edit) {
  const std::scoped_lock lock(mutex_);
  const auto home = state_.homes().find(machine);
  if (home == state_.homes().end()) throw Error(ErrorKind::kNotFound, machine + " is on no host");
  Host& host = state_.mutable_hosts()->at(home->second);
  edit(host);
  save();
  publish(host);
}

void DataCentre::edit_hosts(const std::function<bool(Host&)>& edit) {
  const std::scoped_lock lock(mutex_);
  bool changed = false;
  for (auto& [name, host] : *state_.mutable_hosts()) {
    if (!edit(host)) continue;
    changed = true;
    publish(host);
  }
  if (changed) save();
}

bool DataCentre::set_sold_out(const std::string& node_set, bool sold_out) {
  const std::scoped_lock lock(mutex_);
  auto& sets = *state_.mutable_sold_out();
  const auto found = std::ranges::find(sets, node_set);
  if ((found != sets.end()) == sold_out) return false;
  if (sold_out) {
    state_.add_sold_out(node_set);
  } else {
    sets.erase(found);
  }
  save();
  return true;
}

Strings DataCentre::sold_out() {
  const std::scoped_lock lock(mutex_);
  return {state_.sold_out().begin(), state_.sold_out().end()};
}

}  // namespace hostler::local
