#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/process.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// Runs the ordered start-up script and then the runners, within their one time limit, without blocking the agent.
class StartupScript {
 public:
  // `folder` keeps the script and its outcome until the next boot.
  StartupScript(fs::path folder, fs::path log, fs::path runner_folder);

  void advance(const rpc::Orders& orders);

  const std::optional<Process>& process() const { return process_; }
  bool succeeded() const { return !process_ && failure_.empty(); }
  // Empty unless it failed.
  const std::string& failure() const { return failure_; }
  std::string output() const;

 private:
  void start(const rpc::Orders& orders);
  void start_next();
  void spawn(const Command& command, const std::string& script);
  void finish(const std::string& failure);

  fs::path folder_;
  fs::path log_;
  fs::path runner_folder_;
  std::deque<model::Runner> waiting_;
  // What runs, as messages call it.
  std::string step_;
  std::optional<std::string> revision_;
  std::optional<Process> process_;
  Clock::time_point started_;
  std::string failure_;
};

}  // namespace hostler::agent
