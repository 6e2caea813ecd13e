#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace hostler {

std::vector<std::optional<Error>> attempt_each(size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t kMostThreads = 32;
  std::vector<std::optional<Error>> errors(count);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(count, kMostThreads)) {
    threads.emplace_back([&] {
      for (size_t index = next++; index < count; index = next++) {
        try {
          work(index);
        } catch (const std::exception& error) {
          errors[index] = Error::from(error);
        }
      }
    });
  }
  threads.clear();
  return errors;
}

void in_parallel(size_t count, const std::function<void(size_t)>& work) {
  for (const std::optional<Error>& error : attempt_each(count, work)) {
    if (error) throw Error(*error);
  }
}

void together(const Tasks& tasks) {
  in_parallel(tasks.size(), [&](size_t index) { tasks[index](); });
}

}  // namespace hostler
