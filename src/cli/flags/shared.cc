#include "base/error.h"
#include "cli/flags/flags.h"
#include "formats/scalars.h"

namespace hostler::cli {

Flags add_cluster_command(const Flags& program, const std::string& name, Verb verb, const std::string& summary,
                          const std::string& more) {
  const Flags command = program.command(name, verb, summary, more);
  command.required_text("CLUSTER", command.options().cluster, "", "The cluster's name");
  add_scope(command);
  return command;
}

void add_scope(const Flags& command) {
  command.text("--project", command.options().overrides.project, "ID", "The cluster's project");
  command.text("--location", command.options().location, "REGION", "The cluster's region");
}

void add_format(const Flags& command, const std::string& help) {
  command.read("--format", "FORMAT", help, [&options = command.options()](const std::string& given) {
    const std::string name = lower(given);
    if (name != "json" && name != "yaml" && name != "table")
      throw Error(ErrorKind::kInvalid, "--format is table, json or yaml");
    options.format = name == "json" ? Format::kJson : name == "yaml" ? Format::kYaml : Format::kTable;
  });
}

void add_sudo(const Flags& command) {
  command.toggle("-K,--ask-sudo-password", command.options().ask_sudo_password,
                 "Ask for the password that sudo wants on the hosts");
}

void add_waiting(const Flags& command) {
  Options& options = command.options();
  command.toggle("-q,--quiet,--auto-approve", options.approved, "Do not ask");
  command.toggle("--async", options.async, "Return once the request is stored");
  command.read("--timeout", "TIME", "Stop waiting after this long, such as 5m", [&options](const std::string& given) {
    options.timeout_seconds = parse_duration(given).seconds();
    if (options.timeout_seconds < 1) throw Error(ErrorKind::kInvalid, "--timeout is at least 1s");
  });
  add_format(command);
}

}  // namespace hostler::cli
