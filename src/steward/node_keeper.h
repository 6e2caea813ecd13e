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
  // The provider is working on it, so what is seen of it may be out of date.
  bool busy(const std::string& name) const { return busy_.contains(name); }

  // Takes in what the provider has finished. Call it before observing.
  void collect();
  void gather(const NodeStep& step, const NodeView& node, const OrderBook& book);
  void gather_delete(const std::string& name, const std::string& why);
  void gather_event(rpc::Event event) { events_.push_back(std::move(event)); }
  // Ends every failed node's rest.
  void gather_retries();
  // Makes the controller run its start-up script again.
  void gather_script_retry(const std::string& controller);
  void commit();

 private:
  rpc::MachineRecord& change(const std::string& name);
  void gather_create(const NodeView& node, const OrderBook& book);
  void fail(const std::string& name, const std::string& cause, const std::string& output);
  void ask_provider(const std::string& name, std::function<void()> request);

  State& state_;
  const rpc::Secrets& secrets_;
  Fleet& fleet_;
  AgentHub& hub_;
  Doorbell& loop_;
  Records records_;

  std::set<std::string> changed_;
  std::vector<rpc::Event> events_;
  std::vector<std::function<void()>> requests_;
  // By state and reason.
  std::map<std::pair<std::string, std::string>, Strings> slurm_updates_;

  std::set<std::string> busy_;
  std::mutex mutex_;
  std::vector<std::pair<std::string, std::optional<Error>>> finished_;
  Workers workers_;
};

}  // namespace hostler::steward
