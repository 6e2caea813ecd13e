#include "agent/on_demand.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "base/process.h"
#include "net/endpoint.h"
#include "net/socket.h"

namespace hostler::agent {

void serve_on_demand(const rpc::Daemon& daemon, const fs::path& log) {
  const Command command{.argv = {daemon.command().begin(), daemon.command().end()}};
  std::thread([command, listener = listen_on({"0.0.0.0", static_cast<uint16_t>(daemon.port())}, Reach::kAny),
               output = open_file(log, O_WRONLY | O_CREAT | O_APPEND, 0640)] {
    serve_connections(listener, [&](Fd connection) {
      Process process = Process::spawn(
          command,
          {{STDIN_FILENO, connection.get()}, {STDOUT_FILENO, connection.get()}, {STDERR_FILENO, output.get()}});
      connection.close();
      while (!process.wait(1h)) {
      }
    });
  }).detach();
}

}  // namespace hostler::agent
