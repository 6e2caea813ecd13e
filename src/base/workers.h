#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/time.h"

namespace hostler {

// Runs tasks in the order given, so many at a time. A task that throws is logged.
class Workers {
 public:
  explicit Workers(size_t count);
  void submit(std::function<void()> task);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any waiting_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

// Lets any thread cut a loop's sleep short. A ring while the loop is busy ends its next sleep.
class Doorbell {
 public:
  void ring();
  void sleep(Duration limit);

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool pending_ = false;
};

}  // namespace hostler
