#pragma once

#include <functional>
#include <string>

#include "base/process.h"

namespace hostler::burn_in {

// One connection to bash on a login node. However that ends, the far side stops what it runs and cleans up.
class LoginShell {
 public:
  // Called several times a second while a script runs. It may throw to give up.
  using Tick = std::function<void()>;
  using LineReader = std::function<void(const std::string& line)>;

  // `ssh` lacks only the remote command. `prelude` defines `clean_up`, and whatever the scripts share.
  LoginShell(Command ssh, const std::string& prelude, Tick tick);
  LoginShell(const LoginShell&) = delete;
  LoginShell& operator=(const LoginShell&) = delete;
  // Waits for the clean-up.
  ~LoginShell();

  // Returns whether it succeeded. The lines are those of both its streams.
  bool run(const std::string& script, const LineReader& read_line);
  // Its output. A failure is thrown as "cannot ACTION: its last lines".
  std::string output(const std::string& script, const std::string& action);

 private:
  void send(const std::string& script);
  std::string next_line();

  Tick tick_;
  Pipe requests_;
  Pipe replies_;
  Process ssh_;
  std::string unread_;
  std::string last_line_;
};

}  // namespace hostler::burn_in
