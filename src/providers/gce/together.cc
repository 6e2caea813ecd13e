#include "providers/gce/together.h"

#include <atomic>
#include <thread>

namespace hostler::gce {

void together(const Tasks& tasks) {
  constexpr size_t kMostThreads = 32;
  std::vector<std::exception_ptr> failures(tasks.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < tasks.size(); index = next++) {
      try {
        tasks[index]();
      } catch (...) {
        failures[index] = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(tasks.size(), kMostThreads)) threads.emplace_back(work);
  threads.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace hostler::gce
