#include "base/time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <thread>

namespace hostler {

int64_t unix_seconds() { return std::time(nullptr); }

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string format_time(int64_t unix_time) {
  std::tm parts{};
  localtime_r(&unix_time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &parts)};
}

std::string format_duration(int64_t seconds) {
  std::string text;
  for (const auto& [length, unit] : {std::pair{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}}) {
    if (seconds >= length) text += fmt::format("{}{}", seconds / length, unit);
    seconds %= length;
  }
  return text.empty() ? "0s" : text;
}

bool poll_until(Duration limit, const std::function<bool()>& holds) {
  const auto start = Clock::now();
  while (!holds()) {
    const auto waited = Clock::now() - start;
    if (waited >= limit) return false;
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 20, 2ms, 250ms));
  }
  return true;
}

}  // namespace hostler
