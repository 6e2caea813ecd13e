#include "agent/probe.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process.h"
#include "net/socket.h"

namespace hostler::agent {
namespace {

// A connection that says nothing would put an error in the daemon's log, and reading /proc/net/tcp walks the whole
// host's table. With SO_REUSEADDR, which the daemons set too, a bind fails only on a listener, and hinders none.
bool listens(uint32_t port) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) < 0 && errno == EADDRINUSE;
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
