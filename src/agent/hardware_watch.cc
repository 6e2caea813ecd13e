#include "agent/hardware_watch.h"

#include <algorithm>

#include "base/log.h"
#include "base/time.h"

namespace hostler::agent {

HardwareWatch::HardwareWatch(std::function<void()> on_news, Measure measure)
    : on_news_(std::move(on_news)),
      measure_(std::move(measure)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void HardwareWatch::add_to(rpc::AgentReport& report) {
  const std::scoped_lock lock(mutex_);
  if (report.phase() == rpc::AgentReport::PREPARING || report.phase() == rpc::AgentReport::RUNNING_SCRIPT) {
    orders_version_.clear();
    return;
  }
  if (orders_version_ != report.orders_version()) {
    orders_version_ = report.orders_version();
    ++round_;
    latest_.reset();
    asked_.notify_all();
  }
  if (!latest_) return;
  *report.mutable_hardware() = latest_->shape;
  report.set_gpu_fault(latest_->gpu_fault);
}

void HardwareWatch::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const int64_t round = round_;
    const auto start = Clock::now();
    std::optional<Hardware> found;
    lock.unlock();
    try {
      found = measure_();
    } catch (const std::exception& error) {
      log("cannot measure the hardware: {}", error.what());
    }
    lock.lock();
    if (round != round_) continue;
    if (found) latest_ = std::move(found);
    on_news_();
    // A driver that hangs may keep each process that asks it, so it is asked less often.
    const auto pause = std::max<Clock::duration>(1min, 15 * (Clock::now() - start));
    asked_.wait_for(lock, stop, pause, [&] { return round != round_; });
  }
}

}  // namespace hostler::agent
