#include "agent/probe.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/process.h"
#include "net/socket.h"

namespace hostler::agent {
namespace {

// Read from the kernel's table: a connection that says nothing would put an error in the daemon's log.
bool listens(uint32_t port) {
  return read_file("/proc/net/tcp").find(fmt::format(":{:04X} 00000000:0000 0A", port)) != std::string::npos;
}

bool accepts(const std::string& socket, bool greets) {
  const Fd connection = connect_unix(socket);
  if (!connection || !greets) return static_cast<bool>(connection);
  set_timeout(connection.get(), 1s);
  char first = 0;
  return read(connection.get(), &first, 1) == 1;
}

}  // namespace

bool answers(const rpc::Daemon& daemon) {
  if (daemon.port() != 0 && !listens(daemon.port())) return false;
  if (!daemon.socket().empty() && !accepts(daemon.socket(), daemon.greets())) return false;
  return daemon.probe_command().empty() ||
         run({.argv = {daemon.probe_command().begin(), daemon.probe_command().end()}, .timeout = 10s}).ok;
}

}  // namespace hostler::agent
