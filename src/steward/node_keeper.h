#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/workers.h"
#include "providers/provider.h"
#include "steward/agent_hub.h"
#include "steward/counters.h"
#include "steward/courier.h"
#include "steward/credentials.h"
#include "steward/job_watch.h"
#include "steward/node_plan.h"
#include "steward/orders.h"
#include "steward/state.h"

namespace hostler::steward {

// Performs the nodes' steps, and owns their records. Only the loop's thread may call it.
// Steps are gathered, and commit() stores their intent before it acts.
class NodeKeeper {
 public:
  NodeKeeper(State& state, const rpc::Secrets& secrets, Fleet& fleet, AgentHub& hub, Doorbell& loop);

  const Records& records() const { return records_; }
  const rpc::MachineRecord& record(const std::string& name);
  // The record, which the next commit() stores.
  rpc::MachineRecord& change(const std::string& name);
  // The provider is working on it, so what is seen of it may be out of date.
  bool busy(const std::string& name) const { return busy_.contains(name); }
  std::optional<Scarcity> scarcity(const MachineSlot& slot, int64_t now) const {
    return market_.scarcity(*slot.group, now);
  }
  // What holds up a machine that is on its way, if anything does.
  std::string obstacle(const std::string& name);
  // By its agent's last report.
  std::string boot_id(const std::string& name);
  // New machines are to be put on none of these physical hosts.
  void avoid_hosts(Strings hosts) { avoided_hosts_ = std::move(hosts); }
  JobWatch& jobs() { return jobs_; }
  Counters& counters() { return counters_; }

  // Takes in what the provider has finished. Call it before observing.
  void collect(const OrderBook& book);
  // What a node needs besides its next step.
  void attend(const NodeView& node);
  void gather(const NodeStep& step, const NodeView& node, const OrderBook& book);
  void gather_delete(const std::string& name, const std::string& why);
  void gather_reboot(const std::string& name);
  // Requeues the batch jobs that are on it.
  void gather_eviction(const std::string& name) { evictions_.insert(name); }
  void gather_event(rpc::Event event) { events_.push_back(std::move(event)); }
  // Ends every failed node's rest.
  void gather_retries();
  // Makes the controller run its start-up script again.
  void gather_script_retry(const std::string& controller);
  void commit();

 private:
  struct Finished {
    std::string name;
    // Of a machine that was asked for. Empty after a delete.
    std::string group;
    std::optional<Error> error;
    bool of_reboot = false;
  };

  // With the last line of the output.
  static std::string as_reason(const std::string& cause, const std::string& output);
  void gather_create(const NodeView& node, const OrderBook& book);
  void fail(const std::string& name, const std::string& cause, const std::string& output);
  bool choose_offer(const NodeView& node);
  void take_in(const Finished& finished, const OrderBook& book);
  void take_in_reboot(const Finished& finished);
  void arrive(const std::string& name, const std::string& group);
  void note_room(const std::string& name, const std::string& group, const resolved::Offer& offer);
  void refuse(const std::string& name, const std::string& group, const Error& error);
  void disown(const std::string& name);
  void send_requests();
  void ask_provider(Strings names, std::string group, std::function<Failures()> request, bool of_reboot = false);

  State& state_;
  CredentialIssuer credentials_;
  Fleet& fleet_;
  AgentHub& hub_;
  Doorbell& loop_;
  Records records_;

  std::set<std::string> changed_;
  std::vector<rpc::Event> events_;
  // By group and offer.
  std::map<std::pair<std::string, std::string>, std::vector<rpc::MachineRequest>> creates_;
  Strings deletes_;
  Strings reboots_;
  Strings readdressed_;
  Strings avoided_hosts_;
  std::set<std::string> evictions_;
  // Their jobs are to run again at once.
  std::set<std::string> going_down_;
  // By state and reason.
  std::map<std::pair<std::string, std::string>, Strings> slurm_updates_;

  std::set<std::string> busy_;
  std::mutex mutex_;
  std::vector<Finished> finished_;
  // Why the provider's last answer about a machine was none.
  std::map<std::string, std::string> passing_faults_;
  Market market_;
  std::set<std::string> preempted_;
  JobWatch jobs_{state_};
  Counters counters_{state_};
  Courier courier_{fleet_, [this](const std::string& identity) { return credentials_.for_machine(identity); }, loop_};
  // In this pass. Each is a call to the provider, for which the loop waits.
  int consoles_read_ = 0;
  Workers workers_;
};

}  // namespace hostler::steward
