#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "hardware/discovery.h"
#include "proto/agent.pb.h"

namespace hostler::agent {

// Measures a host at the agent's start, for each new version of its orders, and every minute. It has a thread of its
// own, because a GPU's driver may hang.
class HardwareWatch {
 public:
  using Measure = std::function<Hardware()>;

  // `on_news` is called, from that thread, after each measurement.
  explicit HardwareWatch(std::function<void()> on_news, Measure measure = [] { return measure_hardware(); });

  // Adds a measurement, if one has begun since the report's orders came and their start-up script ended. The script
  // may load a driver or make MIG instances.
  void add_to(rpc::AgentReport& report);

 private:
  void run(const std::stop_token& stop);

  std::function<void()> on_news_;
  Measure measure_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::string orders_version_;
  // Counts the times that all earlier measurements went out of date.
  int64_t round_ = 0;
  std::optional<Hardware> latest_;
  std::jthread thread_;
};

}  // namespace hostler::agent
