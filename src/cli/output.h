#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <vector>

#include "base/caller.h"
#include "cli/verbs.h"

namespace hostler::cli {

// Prints the message if the format is JSON or YAML, and says whether it did.
bool print_structured(const google::protobuf::Message& message, Format format);

// Rows in aligned columns, each line after the margin.
std::string table(const std::vector<Strings>& rows, const std::string& margin = {});

// Progress and remarks go to standard error, and results to standard output.
void remark(const std::string& line);

// Asks on the terminal. Without one there is no answer.
std::optional<std::string> ask(const std::string& question);

// This process's caller, with the sudo password if the options ask for one: from the terminal, unseen, or else from
// the next line of standard input.
Caller caller_with_password(const Options& options);

}  // namespace hostler::cli
