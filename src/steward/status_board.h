#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "base/time.h"
#include "proto/steward.pb.h"
#include "steward/orders.h"

namespace hostler::steward {

// The loop's latest view of the cluster, for every other thread.
class StatusBoard {
 public:
  struct Posting {
    rpc::ClusterStatus status;
    // What only the steward may know of each machine.
    std::map<std::string, rpc::MachineRecord> records;
    // Null before the steward has a cluster.
    std::shared_ptr<const OrderBook> book;
    std::map<std::string, rpc::Node::State> states;
    // Nodes that have no machine, and that Slurm is not powering up.
    std::set<std::string> no_machine;
  };

  void post(rpc::ClusterStatus status, std::map<std::string, rpc::MachineRecord> records,
            std::shared_ptr<const OrderBook> book);
  // The first posting of another version or, after the limit, the latest. Before the first, an empty one.
  std::shared_ptr<const Posting> next(const std::string& known_version, Duration limit);
  // Waits a moment for Slurm to be ready, and throws if it is not.
  void require_slurm();

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::shared_ptr<const Posting> latest_ = std::make_shared<Posting>();
};

}  // namespace hostler::steward
