#include "base/workers.h"

#include "base/log.h"

namespace hostler {

Workers::Workers(size_t count) {
  for (size_t i = 0; i < count; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Workers::submit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  waiting_.notify_one();
}

void Workers::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (waiting_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    try {
      task();
    } catch (const std::exception& error) {
      log("{}", error.what());
    }
    lock.lock();
  }
}

void Doorbell::ring() {
  const std::scoped_lock lock(mutex_);
  pending_ = true;
  rung_.notify_all();
}

void Doorbell::sleep(Duration limit) {
  std::unique_lock lock(mutex_);
  rung_.wait_for(lock, limit, [this] { return pending_; });
  pending_ = false;
}

}  // namespace hostler
