#include <unistd.h>

#include <cstdlib>

#include "base/process.h"
#include "cli/client.h"
#include "cli/ssh_options.h"
#include "cli/verbs.h"

namespace hostler::cli {

int ssh(const Options& options) {
  // So that `srun --pty` and editors work as a command too.
  const Strings flags = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1 ? Strings{"-t"} : Strings{};
  Strings argv = ssh_command(Client(options), options.cluster, options.node, options.user, flags);
  argv.insert(argv.end(), options.command.begin(), options.command.end());
  // ssh runs the proxy command with the caller's shell, which may quote otherwise or refuse.
  setenv("SHELL", "/bin/sh", 1);
  exec_program(argv);
}

}  // namespace hostler::cli
