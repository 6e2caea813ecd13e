#pragma once

#include <string>

#include "base/files.h"
#include "base/time.h"

// TCP by the names that users type.
namespace hostler {

struct Endpoint {
  // Without brackets. Empty for every address of this machine.
  std::string host;
  uint16_t port = 0;

  // "HOST:PORT", "[IPV6]:PORT" or ":PORT". Throws kInvalid.
  static Endpoint parse(std::string_view text, std::optional<uint16_t> default_port = {});
  std::string text() const;
};

// Plain text stays on this machine.
enum class Reach { kLoopback, kAny };

// These throw kInvalid for an endpoint beyond the reach, before anything is bound or dialled.
Fd listen_on(const Endpoint& endpoint, Reach reach);
Fd connect_to(const Endpoint& endpoint, Reach reach, Duration limit);

Endpoint own_endpoint(const Fd& socket);
Endpoint peer_endpoint(const Fd& socket);

// Whose process has the other end of a TCP connection within this machine, over IPv4. Nothing if the kernel does not
// tell of sockets; thrown if it knows no such end.
std::optional<uid_t> loopback_peer_user(const Fd& socket);

// Turns off the delay that gathers small writes.
void send_at_once(const Fd& socket);

}  // namespace hostler
