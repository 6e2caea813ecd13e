#pragma once

#include "api/home.h"
#include "base/process.h"
#include "proto/api.pb.h"

namespace hostler::api {

inline constexpr int kLargestTerminalSide = 2000;

// OpenSSH, logged in to a node, on a pseudo-terminal. It ends with this object, or with the director.
class Terminal {
 public:
  struct Login {
    // To the node's sshd.
    Fd connection;
    SshAccess access;
    // Of the director's key, so that sshd logs who this is. May be empty.
    std::string certificate;
  };

  // Returns once ssh passes every byte on as it is, or has ended. Until then the terminal would act on some itself.
  Terminal(const Home& home, Login login, int columns, int rows);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  int device() const { return device_.get(); }
  void resize(int columns, int rows) const;
  // Stops ssh if it still runs, and says in a sentence how it ended.
  std::string finish();

 private:
  Fd device_;
  std::optional<Process> ssh_;
};

// As ssh's ProxyCommand: passes on the connection that a Terminal offers at that socket.
void fetch_terminal_connection(const fs::path& socket);

}  // namespace hostler::api
