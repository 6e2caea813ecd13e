#include "net/crash_points.h"

#include <sys/socket.h>

#include <csignal>

#include "base/log.h"
#include "base/side_effect.h"
#include "net/socket.h"

namespace hostler {

void offer_crash_points(const fs::path& folder) {
  std::error_code absent;
  const fs::path socket = fs::canonical(folder / "crash-points.sock", absent);
  if (absent) return;
  SideEffect::watch([socket](const std::string& point) {
    try {
      const Fd test = connect_unix(socket);
      if (!test) return;
      write_all(test.get(), point);
      shutdown(test.get(), SHUT_WR);
      if (!read_all(test.get(), 1).empty()) static_cast<void>(std::raise(SIGKILL));
    } catch (const std::exception& error) {
      log("{}", error.what());
    }
  });
}

}  // namespace hostler
