#pragma once

#include "base/workers.h"
#include "providers/local/data_centre.h"

namespace hostler::local {

// Causes the symptoms of faults, and tells nobody.
class Drills {
 public:
  static constexpr int kPreemptionSeconds = 30;

  struct Machines {
    std::function<bool(const std::string&)> runs;
    // As if its power were cut.
    std::function<void(const std::string&)> stop;
  };

  Drills(DataCentre& centre, Machines machines) : centre_(centre), machines_(std::move(machines)) {}

  // Does nothing if one of its machines is not running.
  rpc::DrillReply run(const rpc::DrillOrder& order, int64_t now);
  // Stops the machines whose time has come. Returns the next such time, or 0 if there is none.
  int64_t stop_due(int64_t now);
  [[noreturn]] void keep_time();

 private:
  std::string afflict(const std::string& machine, const rpc::DrillOrder& order, int64_t now);
  rpc::DrillReply clear(const rpc::DrillOrder& order);

  DataCentre& centre_;
  Machines machines_;
  Doorbell timetable_changed_;
};

}  // namespace hostler::local
