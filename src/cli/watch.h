#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "cli/client.h"

namespace hostler::cli {

// Shows steps on standard error: redrawn in place on a terminal, and a line for each that ends elsewhere.
class StepDisplay {
 public:
  StepDisplay();
  void show(const std::vector<api::Step>& steps);

 private:
  bool terminal_;
  size_t lines_drawn_ = 0;
  size_t frame_ = 0;
  // The last thing said of each step, off a terminal.
  std::map<std::string, std::string> said_;
  std::map<std::string, Clock::time_point> started_;
};

// Ends a wait, and not the request, when --timeout has passed or at Ctrl-C.
class Patience {
 public:
  Patience(int64_t seconds, std::string cluster);
  void check() const;

 private:
  Clock::time_point start_ = Clock::now();
  int64_t seconds_;
  std::string cluster_;
};

// Shows the operation until it ends or waits for a maintenance window, and throws its error.
api::Operation watch_operation(const Client& client, api::Operation operation, const Patience& patience);
// Shows the static nodes until all are in service and no node is outdated. Throws if one fails.
void watch_nodes(const Client& client, const std::string& cluster, const Patience& patience);

}  // namespace hostler::cli
