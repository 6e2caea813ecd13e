#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "steward/state.h"

namespace hostler::steward {

inline constexpr int kFaultsUntilKeptOut = 3;
inline constexpr int kDaysThatCount = 7;

// Every fault, and what the faults say of each physical host. Only the loop's thread may call it.
class FaultLog {
 public:
  explicit FaultLog(State& state);

  // `peers` counts the machines of its node set. What befalls most of them at once is not their hosts' fault.
  void gather(rpc::Fault fault, const std::string& node_set, int peers);
  void commit();
  // Its faults no longer count.
  void forgive(const std::string& host);

  int faults_of(const std::string& host, int64_t now) const;
  // Why it takes no jobs. Empty if it does.
  std::string objection(const std::string& host, int64_t now) const;
  // Where no new machine should be put: those that are kept out, and those that have failed a check.
  Strings hosts_to_avoid(int64_t now) const;

 private:
  struct Recent {
    rpc::Fault fault;
    std::string node_set;
    int peers = 0;
    // 0 until it is stored.
    int64_t id = 0;
  };

  void excuse_shared_faults();
  void read_blame();

  Database& database_;
  std::deque<Recent> recent_;
  // By host.
  std::map<std::string, std::vector<rpc::Fault>> blame_;
};

// These may be called from any thread. The newest come first.
std::vector<rpc::Fault> read_faults(State& state);
std::vector<rpc::Fault> faults_of_node(State& state, const std::string& node);
std::vector<rpc::Fault> faults_of_job(State& state, const std::string& job);

// Each host that has had a fault that counts, the worst first.
std::vector<rpc::PhysicalHost> judge_hosts(const std::vector<rpc::Fault>& faults, int64_t now);

}  // namespace hostler::steward
