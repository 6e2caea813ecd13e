#pragma once

#include <string>

namespace hostler::api {

// Where a connection comes from.
struct Peer {
  enum class Way {
    // The director's own user, on the Unix socket.
    kSocket,
    // That user's browser, on the port of `hostler console`.
    kOwnConsole,
    // Anybody, on the port of `hostler serve`.
    kNetwork
  };

  Way way = Way::kSocket;
  // Empty on the Unix socket.
  std::string address;
  bool tls = false;
};

}  // namespace hostler::api
