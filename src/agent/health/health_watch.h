#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "agent/health/examiner.h"
#include "agent/health/health_folder.h"

namespace hostler::agent {

// Checks the machine for each new set of orders, and at their interval. It has a thread of its own, since checks hang.
class HealthWatch {
 public:
  // `on_news` is called, from that thread, when the findings have changed.
  explicit HealthWatch(std::function<void()> on_news, HealthFolder folder = {});
  ~HealthWatch();

  // While the machine is `starting`, the checks that are for the time before a job run too.
  void follow(const rpc::HealthOrders& orders, bool starting);
  // Absent until they have run under these orders.
  std::optional<rpc::HealthReport> findings(const rpc::HealthOrders& orders);

 private:
  void run(const std::stop_token& stop);
  rpc::HealthReport examine(const rpc::HealthOrders& orders, bool starting);
  // A failure before a job stands until the next round.
  void take_stopped_jobs(rpc::HealthReport& report);
  void publish(const rpc::HealthOrders& orders, rpc::HealthReport report);
  void ring() const;

  std::function<void()> on_news_;
  HealthFolder folder_;
  Fd bell_;
  Examiner examiner_;

  std::mutex mutex_;
  std::optional<rpc::HealthOrders> orders_;
  bool starting_ = false;
  std::optional<rpc::HealthReport> findings_;
  std::jthread thread_;
};

}  // namespace hostler::agent
