#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>

#include "base/time.h"

namespace hostler::agent {

// Does work that may fail for a while, or hang, on a thread of its own, and again until it succeeds.
class StorageKeeper {
 public:
  // It says what it is at through its argument.
  using Work = std::function<void(const std::function<void(const std::string&)>&)>;

  struct Delay {
    std::string message;
    // It has taken longer than the patience. The work goes on all the same.
    bool overdue = false;
  };

  explicit StorageKeeper(Duration patience) : patience_(patience) {}

  // Empty once work of this revision has succeeded. Waits a moment for work that it starts.
  std::optional<Delay> advance(const std::string& revision, const Work& work);
  // The next advance() starts over.
  void forget();

 private:
  void collect(Duration limit);

  Duration patience_;
  std::string wanted_;
  std::string running_;
  std::string done_;
  std::string failure_;
  Clock::time_point since_;
  Clock::time_point next_try_;
  std::mutex mutex_;
  std::string activity_;
  std::future<void> attempt_;
};

}  // namespace hostler::agent
