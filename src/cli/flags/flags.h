#pragma once

#include <functional>
#include <string>

#include "cli/verbs.h"

namespace CLI {
class App;
}

namespace hostler::cli {

using Verb = int (*)(const Options&);

// What parsing the command line fills in.
struct Invocation {
  Options options;
  Verb verb = nullptr;
};

// The flags of one command. It keeps CLI11, which is slow to compile, out of the files that declare them.
class Flags {
 public:
  Flags(CLI::App& command, Invocation& invocation) : command_(command), invocation_(invocation) {}

  Options& options() const { return invocation_.options; }

  // `more` ends its help. Without a verb, it needs a command of its own.
  Flags command(const std::string& name, Verb verb, const std::string& summary, const std::string& more) const;
  void alias(const std::string& name) const;

  // A name without dashes is positional. `kind` stands for the value in the help.
  void text(const std::string& name, std::string& value, const std::string& kind, const std::string& help) const;
  void required_text(const std::string& name, std::string& value, const std::string& kind,
                     const std::string& help) const;
  // All the positional words that are left.
  void words(const std::string& name, Strings& values, const std::string& help) const;
  void number(const std::string& name, int& value, const std::string& help) const;
  void toggle(const std::string& name, bool& value, const std::string& help) const;

  using Reader = std::function<void(const std::string& value)>;
  void read(const std::string& name, const std::string& kind, const std::string& help, const Reader& reader) const;
  // The flag may be repeated. An empty help hides it.
  void read_each(const std::string& name, const std::string& kind, const std::string& help, const Reader& reader) const;

 private:
  CLI::App& command_;
  Invocation& invocation_;
};

// Flags that several commands share.
Flags add_cluster_command(const Flags& program, const std::string& name, Verb verb, const std::string& summary,
                          const std::string& more);
void add_scope(const Flags& command);
void add_format(const Flags& command, const std::string& help = "table (the default), json or yaml");
void add_sudo(const Flags& command);
void add_waiting(const Flags& command);
// gcluster's.
void add_blueprint_flags(const Flags& command);
void add_blueprint_deploy_flags(const Flags& command);
void add_group_flags(const Flags& command);

void add_commands(const Flags& program);
// Its parts.
void add_file_commands(const Flags& program);
void add_gcloud_commands(const Flags& program);
void add_reading_commands(const Flags& program);
void add_check_command(const Flags& program);
void add_place_commands(const Flags& program);
void add_access_commands(const Flags& program);
void add_recovery_commands(const Flags& program);
void add_delete_command(const Flags& program);
void add_team_commands(const Flags& program);

}  // namespace hostler::cli
