#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/time.h"

namespace hostler {

// A socket's address holds 107 characters. This names any file briefly, through a descriptor. A final symbolic link is
// not followed: root on a controller could put one in place of the steward's socket.
class ShortPath {
 public:
  explicit ShortPath(const fs::path& path);
  const std::string& string() const { return short_; }

 private:
  Fd file_;
  std::string short_;
};

// Replaces a socket left at the path.
Fd listen_unix(const fs::path& path, mode_t mode);
// Empty if nothing listens there.
Fd connect_unix(const fs::path& path);
// Of a Unix socket.
pid_t peer_process(const Fd& connection);
std::pair<Fd, Fd> socket_pair();

using ConnectionHandler = std::function<void(Fd)>;
// Accepts for ever, and gives each connection a thread. What a handler throws is logged.
[[noreturn]] void serve_connections(const Fd& listener, const ConnectionHandler& handle);
// The same until shutdown() is called on the listener, with a handler that `admit` chooses for each connection, in the
// order of their arrival. Threads start in any order, so a limit is kept here. With no handler, the connection is
// closed.
void admit_until_shut(const Fd& listener, const std::function<ConnectionHandler(const Fd& connection)>& admit);

// Each later read or write fails after this long.
void set_timeout(int socket, Duration limit);
// Without the line end. Reads nothing beyond it.
std::string read_line(int socket, size_t longest);

void send_descriptor(int socket, int fd);
// Empty if the peer sent something else, or closed.
Fd receive_descriptor(int socket);

}  // namespace hostler
