#pragma once

#include <cstdint>
#include <string>

#include "base/caller.h"
#include "base/files.h"
#include "base/process.h"

namespace hostler {

struct SshTarget {
  // [USER@]HOST
  std::string destination;
  // Further words for ssh, such as {"-F", "none", "-i", KEY}. Its own come after them.
  Strings options;
};

struct RemoteCommand {
  // For a POSIX shell. It shows in the machine's process list and sudo's log, so secrets go in the input.
  std::string script;
  std::string input;
  Duration timeout = 60s;
  // Instead of the input, and not for run_as_root().
  fs::path input_file;
};

// A machine, through the caller's own OpenSSH. All uses of a target in one folder share one connection, which ends
// after a minute without any. Where it cannot be made, a method throws kTransient, or kDenied if asking again is no
// use.
class RemoteShell {
 public:
  // The folder must exist. Whoever removes it thereby keeps later uses from connecting.
  RemoteShell(SshTarget target, fs::path folder, Caller caller = current_caller());

  // Makes the connection, as every other method does where there is none.
  void open() const;
  RunResult run(const RemoteCommand& command) const;
  // Through sudo, with the caller's password if it wants one. Throws kDenied if sudo refuses.
  RunResult run_as_root(const RemoteCommand& command) const;
  // To a port on the machine's own loopback address, or on one that the machine can reach.
  Fd connect(uint16_t port, const std::string& host = "127.0.0.1") const;
  // A Unix socket here that leads to the one there. A target has one such socket.
  fs::path forward(const std::string& remote_socket) const;
  // Ends the connection, and all that it carries.
  void close() const;

 private:
  std::string file(const char* extension) const;
  Command ssh(const Strings& words) const;
  Command over_connection(const Strings& words) const;

  SshTarget target_;
  fs::path folder_;
  Caller caller_;
};

}  // namespace hostler
