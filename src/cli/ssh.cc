#include <unistd.h>

#include <cstdlib>

#include "base/process.h"
#include "cli/client.h"
#include "cli/ssh_options.h"
#include "cli/verbs.h"

namespace hostler::cli {

int ssh(const Options& options) {
  const Client client(options);
  const auto access = client.get<api::SshAccess>(cluster_path(options.cluster, "ssh"), {{"node", options.node}});
  if (client.remote()) fetch_certificate(client, options.cluster);
  Strings argv{"ssh", "-F", "none", "-o", "LogLevel ERROR", "-l", options.user.empty() ? access.login() : options.user};
  for (const std::string& option : ssh_options(client, options.cluster)) argv.insert(argv.end(), {"-o", option});
  // So that `srun --pty` and editors work as a command too.
  if (isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1) argv.emplace_back("-t");
  argv.insert(argv.end(), {"--", access.node()});
  argv.insert(argv.end(), options.command.begin(), options.command.end());
  // ssh runs the proxy command with the caller's shell, which may quote otherwise or refuse.
  setenv("SHELL", "/bin/sh", 1);
  exec_program(argv);
}

}  // namespace hostler::cli
