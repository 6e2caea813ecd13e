#include "cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "base/error.h"
#include "formats/print.h"

namespace hostler::cli {

bool print_structured(const google::protobuf::Message& message, Format format) {
  if (format == Format::kTable) return false;
  fmt::print("{}", format == Format::kJson ? print_json(message) : print_yaml(message));
  return true;
}

std::string table(const std::vector<Strings>& rows, const std::string& margin) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // A row's last cell pushes no column aside.
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line = margin;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

void remark(const std::string& line) {
  std::cout.flush();
  fmt::print(stderr, "{}\n", line);
}

std::optional<std::string> ask(const std::string& question) {
  if (isatty(STDIN_FILENO) == 0) return std::nullopt;
  std::cout.flush();
  fmt::print(stderr, "{} ", question);
  std::string answer;
  if (!std::getline(std::cin, answer)) remark("");
  return std::string(trim(answer));
}

Caller caller_with_password(const Options& options) {
  Caller caller = current_caller();
  if (!options.ask_sudo_password) return caller;
  if (isatty(STDIN_FILENO) == 1) {
    const char* typed = getpass("Password for sudo on the hosts: ");
    if (typed != nullptr) caller.sudo_password = typed;
  } else {
    std::getline(std::cin, caller.sudo_password);
  }
  if (caller.sudo_password.ends_with('\r')) caller.sudo_password.pop_back();
  if (caller.sudo_password.empty()) throw Error(ErrorKind::kInvalid, "--ask-sudo-password got no password");
  return caller;
}

}  // namespace hostler::cli
