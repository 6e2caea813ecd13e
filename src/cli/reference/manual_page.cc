#include "cli/reference/manual_page.h"

#include <fmt/core.h>

namespace hostler::cli {
namespace {

constexpr const char* kDescription = R"(.SH DESCRIPTION
The cluster has a controller with job accounting, login nodes, shared homes and compute nodes that come and go with
the queue.
It runs in sandboxes on this computer, on machines that you own, or on Google Cloud.
.PP
Results go to standard output; plans, progress and errors go to standard error.
.SH EXAMPLE
.nf
hostler deploy /usr/share/doc/hostler/examples/hello.yaml
hostler ssh hello \-\- srun \-N2 hostname
hostler delete hello
.fi
)";

constexpr const char* kEnding = R"(.SH ENVIRONMENT
.TP
.B HOSTLER_HOME
The state folder.
The default is $XDG_STATE_HOME/hostler, or else \(ti/.local/state/hostler.
.TP
.BR HOSTLER_URL ", " HOSTLER_TOKEN ", " HOSTLER_CA_FILE
Send the commands to a team's director.
.TP
.B HOSTLER_SSH_CONFIG
The file that ssh reads to reach hosts, instead of \(ti/.ssh/config.
.TP
.B NO_COLOR
Progress has no colours.
.SH EXIT STATUS
0 for done, 1 for failed, and 2 for a bad flag or file or a change that is refused.
.SH SEE ALSO
.BR sbatch (1),
.BR srun (1),
.BR sinfo (1)
.PP
The whole manual, with the cluster file's keys, is in share/doc/hostler under the installation's prefix.
)";

// What is typed into a shell must come out as it went in, and no line may be taken for a request.
std::string escaped(std::string_view text) {
  std::string result(text);
  for (const auto& [from, to] : {std::pair{"\\", "\\e"},
                                 {"-", "\\-"},
                                 {"'", "\\(aq"},
                                 {"\"", "\\(dq"},
                                 {"`", "\\(ga"},
                                 {"~", "\\(ti"},
                                 {"^", "\\(ha"},
                                 {"\n.", "\n\\&."}}) {
    result = replace_all(result, from, to);
  }
  return result.starts_with('.') ? "\\&" + result : result;
}

std::string bold(std::string_view text) { return fmt::format("\\fB{}\\fR", escaped(text)); }

std::string italic(std::string_view text) { return fmt::format("\\fI{}\\fR", escaped(text)); }

std::string flag_text(const FlagEntry& flag) {
  Strings names;
  for (const std::string& name : flag.names) names.push_back(bold(name));
  return join(names, ", ") + (flag.kind.empty() ? "" : " " + italic(flag.kind));
}

std::string synopsis(const std::string& path, const CommandEntry& command) {
  Strings words{bold(path)};
  for (const FlagEntry& positional : command.positionals) {
    const std::string word = italic(positional.names.front()) + (positional.repeats ? "..." : "");
    words.push_back(positional.required ? word : "[" + word + "]");
  }
  for (const FlagEntry& flag : command.flags) {
    if (flag.required) words.push_back(flag_text(flag));
  }
  if (!command.commands.empty()) words.push_back(italic("COMMAND"));
  if (!command.flags.empty()) words.push_back("[" + italic("FLAGS") + "]");
  return join(words, " ");
}

// Prose is filled to the reader's width. A paragraph with columns or a command keeps its lines.
std::string paragraphs(const std::string& more) {
  std::string text;
  for (const std::string& paragraph : split_nonempty(replace_all(trim(more), "\n\n", "\f"), '\f')) {
    const bool laid_out = paragraph.find("  ") != std::string::npos;
    text += fmt::format(".PP\n{}{}\n{}", laid_out ? ".nf\n" : "", escaped(paragraph), laid_out ? ".fi\n" : "");
  }
  return text;
}

std::string section(const std::string& parent, const CommandEntry& command) {
  const std::string path = parent + " " + command.name;
  std::string text =
      fmt::format(".SS {}\n{}\n.PP\n{}.\n", escaped(path), synopsis(path, command), escaped(command.summary));
  const auto add_item = [&](const std::string& term, const std::string& help) {
    text += fmt::format(".TP\n{}\n{}\n", term, escaped(help));
  };
  for (const FlagEntry& positional : command.positionals) add_item(italic(positional.names.front()), positional.help);
  for (const FlagEntry& flag : command.flags) add_item(flag_text(flag), flag.help);
  text += paragraphs(command.more);
  for (const CommandEntry& below : command.commands) text += section(path, below);
  return text;
}

}  // namespace

std::string manual_page(const CommandEntry& program, const std::string& version) {
  // Neither hyphenated nor justified, so that flags can be searched for and copied.
  std::string text = fmt::format(
      ".TH HOSTLER 1 \"\" \"hostler {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nhostler \\- turn one file into a running Slurm cluster\n"
      ".SH SYNOPSIS\n{}\n{}.SH COMMANDS\n",
      version, synopsis(program.name, program), kDescription);
  for (const CommandEntry& command : program.commands) text += section(program.name, command);
  return text + kEnding;
}

}  // namespace hostler::cli
