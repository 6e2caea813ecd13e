#pragma once

#include <string>
#include <vector>

#include "base/text.h"

// What `--help` knows, as data.
namespace hostler::cli {

struct FlagEntry {
  // With their dashes, the short one first. A positional has one name, and no dash.
  Strings names;
  // Stands for the value. Empty for a flag that takes none.
  std::string kind;
  std::string help;
  bool required = false;
  // A positional that takes all the words that are left.
  bool repeats = false;
};

struct CommandEntry {
  std::string name;
  Strings aliases;
  std::string summary;
  // The end of its help, in lines that are laid out already.
  std::string more;
  std::vector<FlagEntry> positionals;
  // Without the hidden ones.
  std::vector<FlagEntry> flags;
  std::vector<CommandEntry> commands;
};

// The program, with every command.
CommandEntry command_table();
std::string program_version();

}  // namespace hostler::cli
