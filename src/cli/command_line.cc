#include "cli/command_line.h"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/error.h"
#include "cli/flags/flags.h"
#include "cli/reference/command_table.h"
#include "spec/scope.h"

namespace hostler::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

// CLI11 would give `--description=` the next word as its value.
Strings with_empty_values_apart(const Strings& arguments) {
  Strings words;
  for (const std::string& word : arguments) {
    const bool is_empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    words.push_back(is_empty_value ? word.substr(0, word.size() - 1) : word);
    if (is_empty_value) words.emplace_back();
  }
  return words;
}

FlagEntry entry_of(const CLI::Option& option) {
  FlagEntry entry{.kind = option.get_items_expected_max() == 0 ? "" : option.get_type_name(),
                  .help = option.get_description(),
                  .required = option.get_required(),
                  .repeats = option.get_positional() && option.get_expected_max() > 1};
  if (option.get_positional()) entry.names.push_back(option.get_single_name());
  for (const std::string& name : option.get_snames()) entry.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) entry.names.push_back("--" + name);
  return entry;
}

CommandEntry entry_of(const CLI::App& command) {
  CommandEntry entry{command.get_name(), command.get_aliases(), command.get_description(), command.get_footer()};
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr() || option->get_group().empty()) continue;
    (option->get_positional() ? entry.positionals : entry.flags).push_back(entry_of(*option));
  }
  for (const CLI::App* below : command.get_subcommands({})) entry.commands.push_back(entry_of(*below));
  return entry;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "hostler " HOSTLER_VERSION);
    app_.footer(
        "\nStart with:  hostler deploy FILE\nMore on one command:  hostler COMMAND --help\n"
        "State is kept in $HOSTLER_HOME (default ~/.local/state/hostler).\n"
        "With $HOSTLER_URL and $HOSTLER_TOKEN, commands go to a team's director.");
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app_.get_formatter()->column_width(28);
    app_.require_subcommand(0, 1);
    add_commands(Flags(app_, invocation_));
  }

  CommandEntry table() const { return entry_of(app_); }

  int run(Strings arguments) {
    // `hostler help deploy` and `hostler version`, as other tools have them.
    if (!arguments.empty() && (arguments.front() == "help" || arguments.front() == "version")) {
      arguments.push_back("--" + arguments.front());
      arguments.erase(arguments.begin());
    }
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end() && arguments.front() == "ssh") {
      invocation_.options.command.assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    if (!arguments.empty() && !arguments.front().starts_with('-')) require_known_verb(arguments.front());
    arguments = with_empty_values_apart(arguments);
    try {
      app_.parse(Strings(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw Error(ErrorKind::kInvalid, error.what(), advice());
    }
    if (invocation_.verb != nullptr) return invocation_.verb(with_full_name_split(invocation_.options));
    fmt::print(stderr, "{}", app_.help());
    return kBadInput;
  }

 private:
  // After a command line that could not be parsed.
  std::string advice() const {
    if (app_.get_subcommands().empty()) return "See `hostler --help`.";
    const CLI::App& verb = *app_.get_subcommands().front();
    Strings flags;
    for (const CLI::Option* option : verb.get_options()) {
      for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
    }
    const Strings extra = verb.remaining();
    if (!extra.empty() && extra.front().starts_with("--")) {
      if (const auto meant = closest(extra.front(), flags)) return fmt::format("Did you mean {}?", *meant);
    }
    if (!extra.empty() && verb.get_name() == "ssh") return "A command follows `--`: hostler ssh CLUSTER -- COMMAND";
    if (!extra.empty() && verb.get_name() == "logs")
      return "A machine follows --node: hostler logs CLUSTER --node NODE";
    return fmt::format("See `hostler {} --help`.", verb.get_name());
  }

  void require_known_verb(const std::string& word) {
    Strings names;
    for (const CLI::App* verb : app_.get_subcommands({})) {
      if (verb->check_name(word)) return;
      names.push_back(verb->get_name());
    }
    const auto meant = closest(word, names);
    throw Error(ErrorKind::kInvalid, "there is no command " + quote(word),
                meant ? fmt::format("Did you mean {}?", *meant) : "See `hostler --help`.");
  }

  CLI::App app_{"hostler turns one file into a running Slurm cluster, and keeps it that way.", "hostler"};
  Invocation invocation_;
};

}  // namespace

CommandEntry command_table() { return Parser().table(); }

std::string program_version() { return HOSTLER_VERSION; }

Options with_full_name_split(Options options) {
  const ClusterRef ref = ClusterRef::parse(options.cluster);
  const auto adopt = [](const char* flag, std::string& given, const std::string& named) {
    if (!given.empty() && !named.empty() && given != named)
      throw Error(ErrorKind::kInvalid,
                  fmt::format("{} is {}, and the cluster's name has {}", flag, quote(given), quote(named)));
    if (!named.empty()) given = named;
  };
  adopt("--project", options.overrides.project, ref.project);
  adopt("--location", options.location, ref.location);
  options.cluster = ref.name;
  return options;
}

Flags Flags::command(const std::string& name, Verb verb, const std::string& summary, const std::string& more) const {
  CLI::App& command = *command_.add_subcommand(name, summary);
  command.group("Commands")->footer("\n" + more);
  if (verb != nullptr) {
    command.callback([&invocation = invocation_, verb] { invocation.verb = verb; });
  } else {
    command.require_subcommand(1);
  }
  return {command, invocation_};
}

void Flags::alias(const std::string& name) const { command_.alias(name); }

void Flags::text(const std::string& name, std::string& value, const std::string& kind, const std::string& help) const {
  command_.add_option(name, value, help)->type_name(kind);
}

void Flags::required_text(const std::string& name, std::string& value, const std::string& kind,
                          const std::string& help) const {
  command_.add_option(name, value, help)->type_name(kind)->required();
}

void Flags::words(const std::string& name, Strings& values, const std::string& help) const {
  command_.add_option(name, values, help)->type_name("");
}

void Flags::number(const std::string& name, int& value, const std::string& help) const {
  command_.add_option(name, value, help)->type_name("N");
}

void Flags::toggle(const std::string& name, bool& value, const std::string& help) const {
  command_.add_flag(name, value, help);
}

void Flags::read(const std::string& name, const std::string& kind, const std::string& help,
                 const Reader& reader) const {
  command_.add_option_function<std::string>(name, reader, help)->type_name(kind);
}

void Flags::read_each(const std::string& name, const std::string& kind, const std::string& help,
                      const Reader& reader) const {
  // CLI11's own lists would split a value in brackets, and swallow the positional that follows.
  const auto read_all = [reader](const CLI::results_t& values) {
    std::ranges::for_each(values, reader);
    return true;
  };
  CLI::Option& option = *command_.add_option(name, read_all, help);
  option.type_name(kind)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (help.empty()) option.group("");
}

int run(const Strings& arguments) {
  // Those that were started through /proc/self/exe would be listed as "exe".
  prctl(PR_SET_NAME, "hostler");
  const bool is_internal = !arguments.empty() && arguments.front() == "internal";
  try {
    if (!is_internal) return Parser().run(arguments);
    return internal({arguments.begin() + 1, arguments.end()});
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    fmt::print(stderr, "{}{}\n", is_internal ? "" : "error: ", error.what());
    if (!error.hint().empty()) fmt::print(stderr, "{}\n", error.hint());
    return error.kind() == ErrorKind::kInvalid ? kBadInput : kFailed;
  }
}

}  // namespace hostler::cli
