#pragma once

#include "cli/reference/command_table.h"

namespace hostler::cli {

// What the shells' scripts in packaging/completions offer for the last of the words, which follow the program's name.
// A line is a word, a tab and what it means; the one line ":files" leaves it to the shell.
std::string completions(const CommandEntry& program, const Strings& words);

}  // namespace hostler::cli
