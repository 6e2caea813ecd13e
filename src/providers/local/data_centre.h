#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "base/files.h"
#include "base/text.h"
#include "proto/holder.pb.h"

namespace hostler::local {

// The physical hosts that a local cluster's sandboxes pretend to be on, and what drills have done to them.
// Compute nodes fill sub-blocks in the order in which they are first named. Any thread may call it.
class DataCentre {
 public:
  using Host = rpc::DataCentreState::Host;
  static constexpr int kSparesPerSubBlock = 2;

  // The file outlives the cluster's start. `folders` gets one for each host that has a machine.
  DataCentre(resolved::Topology layout, fs::path file, fs::path folders);

  std::map<std::string, resolved::Place> foresee(const Strings& nodes);
  // Readies the host of a new machine, and returns its folder. Throws kNoCapacity during a stockout.
  fs::path move_in(const rpc::MachineRequest& request);
  // The same for a machine that boots again.
  fs::path reset(const std::string& machine);
  // Adds its place, its maintenance, and why a drill has stopped it.
  void describe(rpc::Machine& machine);

  // These store the change, and show it in the hosts' folders.
  void edit_host_of(const std::string& machine, const std::function<void(Host&)>& edit);
  // `edit` says whether it has changed the host.
  void edit_hosts(const std::function<bool(Host&)>& edit);
  // Returns whether that is a change.
  bool set_sold_out(const std::string& node_set, bool sold_out);
  Strings sold_out();

 private:
  Host& settle(const std::string& machine, int sub_block, int slot);
  Host& home_of(const std::string& machine, bool computes);
  Host& spare_for(const std::string& machine, const Host& home, const rpc::MachineRequest& request);
  resolved::Place place_at(int sub_block, int slot) const;
  void publish(const Host& host) const;
  void save() const;

  const resolved::Topology layout_;
  const fs::path file_;
  const fs::path folders_;
  std::mutex mutex_;
  rpc::DataCentreState state_;
};

}  // namespace hostler::local
