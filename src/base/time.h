#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace hostler {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

int64_t unix_seconds();
double seconds_since(Clock::time_point start);
// "2026-01-31 14:05:09", in the local time zone.
std::string format_time(int64_t unix_time);
// "90s" is "1m30s".
std::string format_duration(int64_t seconds);

// Asks again and again, less often as time passes. False if it never held within the limit.
bool poll_until(Duration limit, const std::function<bool()>& holds);

}  // namespace hostler
