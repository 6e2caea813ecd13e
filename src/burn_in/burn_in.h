#pragma once

#include <functional>
#include <map>
#include <string>

#include "burn_in/preparation.h"

namespace hostler::burn_in {

struct Settings {
  TestWishes test;
  Limits limits;
  // Nodes without a machine get one.
  bool may_start = false;
  Clock::time_point deadline;
};

// One thing at a time is under way.
class Progress {
 public:
  virtual ~Progress() = default;
  virtual void begin(const std::string& title) = 0;
  virtual void update(const std::string& detail) = 0;
  virtual void end(const std::string& detail, bool well) = 0;
};

// The steward's view of the nodes, by name.
using NodesByName = std::map<std::string, rpc::Node>;

// Checks one partition's nodes: their health, and then the interconnect. If it throws, what it has found is in the
// report.
void check_share(const Share& share, const Settings& settings, LoginShell& shell,
                 const std::function<NodesByName()>& read_nodes, Progress& progress, api::CheckReport& report);

}  // namespace hostler::burn_in
