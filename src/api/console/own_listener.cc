#include "api/console/own_listener.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "api/router.h"
#include "net/endpoint.h"

namespace hostler::api {
namespace {

// A browser opens six, and one for each terminal.
constexpr long kMostConnections = 96;

Fd listen_on_loopback(uint16_t port) { return listen_on({"127.0.0.1", port}, Reach::kLoopback); }

// Root can do as it likes anyway, and is who forwards ports into a container or a virtual machine.
bool is_own_user(const Fd& socket) {
  try {
    const uid_t user = loopback_peer_user(socket).value_or(getuid());
    return user == getuid() || user == 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

uint16_t OwnListener::open(uint16_t port, const std::function<void()>& expect) {
  const std::scoped_lock lock(mutex_);
  if (!listener_ || (port != 0 && port != own_endpoint(*listener_).port)) {
    auto fresh = std::make_shared<Fd>(listen(port));
    write_file(backend_.home.console_port(), fmt::format("{}\n", own_endpoint(*fresh).port));
    close();
    listener_ = fresh;
    std::thread([this, fresh] {
      admit_until_shut(*fresh, [this](const Fd& socket) { return admit(socket); });
    }).detach();
  }
  expect();
  return own_endpoint(*listener_).port;
}

bool OwnListener::close_if_unused() {
  const std::scoped_lock lock(mutex_);
  if (!backend_.sessions.owner_is_expected()) close();
  return listener_ != nullptr;
}

Fd OwnListener::listen(uint16_t port) const {
  // Bookmarks hold the port.
  const auto last = parse_int(trim(read_file_if_present(backend_.home.console_port()).value_or("")));
  try {
    return listen_on_loopback(port != 0 ? port : static_cast<uint16_t>(last.value_or(0)));
  } catch (const Error& error) {
    if (port != 0) throw Error(ErrorKind::kConflict, error.what(), "Choose another --port, or leave it out.");
  }
  return listen_on_loopback(0);
}

void OwnListener::close() {
  if (listener_) shutdown(listener_->get(), SHUT_RDWR);
  listener_.reset();
}

ConnectionHandler OwnListener::admit(const Fd& socket) {
  if (open_.use_count() - 1 >= kMostConnections || !is_own_user(socket)) return {};
  return [this, held = open_](Fd admitted) { serve(std::move(admitted)); };
}

void OwnListener::serve(Fd socket) {
  send_at_once(socket);
  const Peer peer{Peer::Way::kOwnConsole, peer_endpoint(socket).host};
  Stream stream(std::move(socket));
  serve_http(stream, route_connection(backend_, peer));
}

}  // namespace hostler::api
