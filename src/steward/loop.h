#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>

#include "steward/accounting/accountant.h"
#include "steward/health/mender.h"
#include "steward/health/roll_call.h"
#include "steward/host_keeper.h"
#include "steward/node_keeper.h"
#include "steward/parking.h"
#include "steward/places/place_keeper.h"
#include "steward/recovery/recess.h"
#include "steward/renewals.h"
#include "steward/rollout.h"
#include "steward/status_board.h"

namespace hostler::steward {

// Observes the provider, the agents and Slurm, takes each node's next step, and posts what it saw.
class Loop {
 public:
  Loop(State& state, const rpc::Secrets& secrets, Fleet& fleet, AgentHub& hub, StatusBoard& board, Doorbell& doorbell);

  [[noreturn]] void run();
  // From any thread. Returns once the cluster is stored and the posted status reflects it.
  void apply(const resolved::Cluster& cluster);
  // From any thread. The next apply() ends it.
  void park();
  // From any thread. Waits, for a moment at most, until a pass that began after this call has been posted.
  void refresh();
  // From any thread. The next pass calls `work` for each of these machines. Returns once that is stored and posted.
  void mend(const Strings& names, const std::function<void(Mender&, const MachineSlot&)>& work);
  Accountant& accountant() { return accountant_; }
  Counters& counters() { return keeper_.counters(); }
  Recess& recess() { return recess_; }
  HostKeeper& hosts() { return hosts_; }

 private:
  struct Observation {
    std::map<std::string, Presence> machines;
    // Where the provider has a word on a machine, or chooses its address.
    std::map<std::string, std::string> remarks;
    std::map<std::string, std::string> addresses;
    std::set<std::string> in_demand;
    std::optional<slurm::NodeStates> slurm;
    std::map<std::string, Rebuild> rebuilds;

    const slurm::NodeStates* slurm_or_null() const { return slurm ? &*slurm : nullptr; }
  };

  // Returns whether to look again soon.
  bool pass();
  bool pass_while_parking(Observation seen);
  void take_up_cluster();
  void run_errands();
  void inform_fleet();
  Observation observe();
  bool advance_rollout(const Observation& seen);
  bool controller_runners_pending();
  bool gather_host_step(const NodeView& node, bool held_by_repair);
  bool gather_node_steps(const Observation& seen);
  const OrderBook& book() const { return *rollout_.book(); }
  Pause pause() const;
  std::string identity(const MachineSlot& slot);
  std::shared_ptr<const rpc::AgentReport> current_report(const MachineSlot& slot);
  void note_restarts(const MachineSlot& slot);
  void assign_orders();
  void post(const Observation& seen, const std::optional<std::string>& parking = {});
  NodeView view(const MachineSlot& slot, const Observation& seen, const rpc::AgentReport* report);

  State& state_;
  const rpc::Secrets& secrets_;
  Fleet& fleet_;
  AgentHub& hub_;
  StatusBoard& board_;
  Doorbell& doorbell_;
  NodeKeeper keeper_;
  HostKeeper hosts_{keeper_, hub_, doorbell_};
  Mender mender_{state_, keeper_};
  RollCall roll_call_{state_, keeper_};
  PlaceKeeper places_{keeper_, fleet_};
  Parking parking_{state_, keeper_};
  Recess recess_{doorbell_};
  // A restore forgets the machines, and one that is still there must not be taken for a new one.
  bool awaits_listing_;
  Renewals renewals_{fleet_};
  Rollout rollout_;
  Accountant accountant_{state_, doorbell_};

  bool homes_made_ = false;
  std::shared_ptr<const OrderBook> fleets_book_;
  // By machine, then daemon.
  std::map<std::string, std::map<std::string, int>> restarts_;

  std::mutex mutex_;
  std::condition_variable applied_;
  std::vector<std::packaged_task<void()>> errands_;
  int64_t applies_asked_ = 1;
  int64_t applies_taken_ = 0;
  int64_t applies_posted_ = 0;
  int64_t passes_begun_ = 0;
  int64_t passes_posted_ = 0;
};

}  // namespace hostler::steward
