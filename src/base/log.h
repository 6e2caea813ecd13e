#pragma once

#include <fmt/core.h>

#include <string_view>

namespace hostler {

// One line with the time, to standard error, which each daemon has pointed at its log file.
void log_line(std::string_view message);

template <typename... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
  log_line(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace hostler
