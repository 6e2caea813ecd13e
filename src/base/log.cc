#include "base/log.h"

#include <cstdio>

#include "base/json.h"
#include "base/time.h"

namespace hostler {

void log_line(std::string_view message) {
  const auto now = timestamp_now();
  const std::string line = fmt::format("[{}.{:03}] {}\n", format_time(now.seconds()), now.nanos() / 1'000'000, message);
  // A full disk must not stop the daemon.
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

}  // namespace hostler
