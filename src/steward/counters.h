#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/error.h"
#include "proto/steward.pb.h"

namespace hostler::steward {

class State;

// What has happened in the cluster's life, for the metrics. Any thread may count, and none waits for the disk.
class Counters {
 public:
  // A metric's name, a node set, and the value of the metric's other label if it has one.
  using Key = std::tuple<std::string, std::string, std::string>;
  using Counts = std::map<Key, double>;

  explicit Counters(State& state);

  // "restart", "reboot" or "replace".
  void count_repair(const std::string& node_set, const std::string& action);
  void count_fault(const std::string& node_set, const std::string& kind);
  void count_provider_error(const std::string& node_set, ErrorKind kind);
  // For a machine that enters service now. One that returns to it after a repair is not counted.
  void count_boot(const std::string& node_set, const rpc::MachineRecord& record, int64_t now);

  // Stores the counts first if they have changed, so that no reader ever sees one fall.
  Counts read();

 private:
  void add(const Key& key, double amount);

  State& state_;
  std::mutex storing_;
  Counts stored_;
  std::mutex mutex_;
  Counts counts_;
};

}  // namespace hostler::steward
