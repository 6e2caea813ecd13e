#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "net/socket.h"

namespace hostler::api {

struct Backend;

// The loopback port on which the director's own user reaches the console. It is open from `hostler console` until no
// code or session is left.
class OwnListener {
 public:
  explicit OwnListener(Backend& backend) : backend_(backend) {}

  // Returns the port. With 0, that is the one it has, else the one it had last, else any. `expect` runs before the
  // port can close again.
  uint16_t open(uint16_t port, const std::function<void()>& expect);
  // Returns whether it is still open.
  bool close_if_unused();

 private:
  Fd listen(uint16_t port) const;
  void close();
  ConnectionHandler admit(const Fd& socket);
  void serve(Fd socket);

  Backend& backend_;
  std::mutex mutex_;
  // Shared with the thread that accepts.
  std::shared_ptr<Fd> listener_;
  // Each connection holds a copy.
  std::shared_ptr<bool> open_ = std::make_shared<bool>();
};

}  // namespace hostler::api
