#include "agent/runners.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "base/error.h"

namespace hostler::agent {

std::optional<Command> stage_runner(const model::Runner& runner, const fs::path& folder) {
  const fs::path file = folder / runner.destination();
  std::string content = runner.content();
  if (!runner.base64_content().empty()) absl::Base64Unescape(runner.base64_content(), &content);
  if (!fs::is_directory(file.parent_path())) make_folder(file.parent_path(), 0755);
  write_file(file, content, {.mode = runner.type() == model::Runner::SHELL ? mode_t{0755} : mode_t{0644}});
  if (runner.type() == model::Runner::DATA) return std::nullopt;

  Command command{.argv = {file}, .env = {"HOME=/root", "USER=root"}};
  if (runner.type() == model::Runner::ANSIBLE_LOCAL) {
    if (!find_program("ansible-playbook")) {
      throw Error(ErrorKind::kFailed, "ansible-playbook is not installed; install the package ansible-core");
    }
    command.argv = {"ansible-playbook", "--connection=local", "--inventory=localhost,", "--limit=localhost", file};
    // Ansible starts under no other encoding.
    command.env.emplace_back("LC_ALL=C.UTF-8");
  }
  for (const auto word : absl::StrSplit(runner.args(), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty())) {
    command.argv.emplace_back(word);
  }
  return command;
}

}  // namespace hostler::agent
