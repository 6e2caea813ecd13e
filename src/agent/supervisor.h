#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/process.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// Keeps daemons running: each is started once those before it answer, and again when it dies.
// They outlive the agent, and the next agent takes them over.
class Supervisor {
 public:
  Supervisor(fs::path run_folder, fs::path log_folder);

  // Stops what is no longer ordered, and starts what is due. Returns how soon it wants to be called again.
  Duration advance(const std::vector<rpc::Daemon>& ordered);

  // Those that are named go first, in that order.
  void stop_all(const Strings& first);

  // For new orders, whose files may have mended a daemon that is not restarted for them.
  void forget_false_starts();
  // Each becomes readable when a daemon ends.
  std::vector<int> process_fds() const;
  // Sets the phase, the message and the daemons.
  void report(const std::vector<rpc::Daemon>& ordered, rpc::AgentReport& report) const;

 private:
  struct State {
    std::optional<Process> process;
    std::string revision;
    // As it was started, unless an earlier agent did that.
    rpc::Daemon daemon;
    bool answers = false;
    int restarts = 0;
    // Starts in a row that ended soon.
    int false_starts = 0;
    std::string last_exit;
    std::string missing_device;
    Clock::time_point started;
    Clock::time_point next_start;
  };

  fs::path record_file(const std::string& name) const;
  fs::path output_file(const rpc::Daemon& daemon) const;
  bool awaits_device(const rpc::Daemon& daemon, State& state);
  static void stop(State& state);
  void stop_unwanted(const std::vector<rpc::Daemon>& ordered);
  void start(const rpc::Daemon& daemon, State& state);
  void note_end(const rpc::Daemon& daemon, State& state, const std::string& how) const;

  fs::path run_folder_;
  fs::path log_folder_;
  std::map<std::string, State> states_;
  std::set<std::string> served_on_demand_;
  std::optional<Process> gpu_query_;
  Clock::time_point next_gpu_query_;
};

}  // namespace hostler::agent
