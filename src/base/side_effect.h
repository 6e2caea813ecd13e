#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace hostler {

// Lives while the process changes something outside itself. Its two ends are the crash points that the tests kill at.
class SideEffect {
 public:
  explicit SideEffect(std::string_view what);
  SideEffect(const SideEffect&) = delete;
  SideEffect& operator=(const SideEffect&) = delete;
  ~SideEffect();

  // Gets "before WHAT" and "after WHAT", and throws nothing. Set it before any thread starts.
  // Watched effects take turns, so that a kill at one thread's point hides none of another's.
  static void watch(std::function<void(const std::string& point)> watcher);
  static bool watched();

 private:
  std::string what_;
  std::unique_lock<std::recursive_mutex> turn_;
};

}  // namespace hostler
