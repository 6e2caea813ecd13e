#include "cli/command_line.h"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>

#include "base/error.h"
#include "cli/verbs.h"
#include "formats/scalars.h"

namespace hostler::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "hostler " HOSTLER_VERSION);
    app_.footer(
        "\nStart with:  hostler deploy FILE\nMore on one command:  hostler COMMAND --help\n"
        "State is kept in $HOSTLER_HOME (default ~/.local/state/hostler).");
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app_.get_formatter()->column_width(28);
    app_.require_subcommand(0, 1);
    add_file_verbs();
    add_reading_verbs();
    add_access_verbs();
    add_delete();
  }

  int run(Strings arguments) {
    // `hostler help deploy` and `hostler version`, as other tools have them.
    if (!arguments.empty() && (arguments.front() == "help" || arguments.front() == "version")) {
      arguments.push_back("--" + arguments.front());
      arguments.erase(arguments.begin());
    }
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end() && arguments.front() == "ssh") {
      options_.command.assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    if (!arguments.empty() && !arguments.front().starts_with('-')) require_known_verb(arguments.front());
    try {
      app_.parse(Strings(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw Error(ErrorKind::kInvalid, error.what(), advice());
    }
    if (chosen_ != nullptr) return chosen_(options_);
    fmt::print(stderr, "{}", app_.help());
    return kBadInput;
  }

 private:
  using Verb = int (*)(const Options&);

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

  CLI::App& add_verb(const std::string& name, Verb verb, const std::string& summary, const std::string& more) {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.group("Commands")->footer("\n" + more)->callback([this, verb] { chosen_ = verb; });
    return command;
  }

  CLI::App& add_cluster_verb(const std::string& name, Verb verb, const std::string& summary, const std::string& more) {
    CLI::App& command = add_verb(name, verb, summary, more);
    add_text(command, "CLUSTER", options_.cluster, "", "The cluster's name")->required();
    return command;
  }

  static CLI::Option* add_text(CLI::App& command, const std::string& name, std::string& value, const std::string& kind,
                               const std::string& help) {
    return command.add_option(name, value, help)->type_name(kind);
  }

  void add_format(CLI::App& command, const std::string& help = "table (the default), json or yaml") {
    const auto choose = [this](const std::string& given) {
      const std::string name = lower(given);
      if (name != "json" && name != "yaml" && name != "table")
        throw CLI::ValidationError("--format is table, json or yaml");
      options_.format = name == "json" ? Format::kJson : name == "yaml" ? Format::kYaml : Format::kTable;
    };
    command.add_option_function<std::string>("--format", choose, help)->type_name("FORMAT");
  }

  void add_input(CLI::App& command) {
    add_text(command, "FILE", options_.file, "", "The cluster file, or - for standard input")->required();
    add_text(command, "--name", options_.overrides.name, "NAME", "Name the cluster this, whatever the file says");
    add_text(command, "--provider", options_.overrides.provider, "NAME", "Where it runs: local (the default)");
    add_text(command, "--project", options_.overrides.project, "ID", "The Google Cloud project");
    add_text(command, "--zone", options_.overrides.zone, "ZONE", "The zone of machines that name none");
    command.add_flag("--skip-scripts", options_.skip_scripts, "Leave out the start-up scripts");
  }

  void add_waiting(CLI::App& command) {
    command.add_flag("-q,--quiet,--auto-approve", options_.approved, "Do not ask");
    command.add_flag("--async", options_.async, "Return once the request is stored");
    const auto set_timeout = [this](const std::string& given) {
      options_.timeout_seconds = parse_duration(given).seconds();
      if (options_.timeout_seconds < 1) throw CLI::ValidationError("--timeout is at least 1s");
    };
    command.add_option_function<std::string>("--timeout", set_timeout, "Stop waiting after this long, such as 5m")
        ->type_name("TIME");
    add_format(command);
  }

  void add_file_verbs() {
    CLI::App& apply =
        add_verb("deploy", deploy, "Create or update a cluster from a file",
                 "Shows the plan and asks. Deploying an unchanged file finishes what an earlier try left\n"
                 "undone. --timeout and Ctrl-C end the waiting, not the request.\n\n"
                 "Example:  hostler deploy hello.yaml");
    add_input(apply);
    apply.add_flag("--dry-run", options_.dry_run, "Show the plan and change nothing");
    apply.add_flag("--no-drain", options_.no_drain, "Do not wait for jobs on nodes that go or are rebuilt");
    apply.add_flag("--delete-data", options_.delete_data, "Allow storage that the file drops to be deleted");
    add_waiting(apply);

    CLI::App& print =
        add_verb("expand", expand, "Check a file and print its model, offline",
                 "The output is itself a cluster file, in Google's form.\n\nExample:  hostler expand hello.yaml");
    add_input(print);
    print.add_flag("--resolved", options_.resolved, "Print the cluster with every default filled in");
    add_format(print, "yaml (the default) or json");
  }

  void add_reading_verbs() {
    add_format(add_verb("list", list, "List the clusters", "Example:  hostler list --format json"));
    add_format(add_cluster_verb("describe", describe, "Show a cluster's state, node sets and storage",
                                "With --format json or yaml, the spec is included."));
    add_format(add_cluster_verb("nodes", nodes, "List a cluster's machines",
                                "A dynamic node is `unprovisioned` until a job needs it."));

    CLI::App& history =
        add_cluster_verb("events", events, "Show what happened in a cluster", "Example:  hostler events hello -f");
    history.add_option("--limit", options_.limit, "The newest so many (default 100)")->type_name("N");
    history.add_flag("-f,--follow", options_.follow, "Keep printing new events");
    add_format(history);

    CLI::App& output =
        add_cluster_verb("logs", logs, "Show the output of a machine's daemons and scripts",
                         "Units: agent, startup, munged, sshd; slurmd, prolog and epilog on compute nodes;\n"
                         "steward, mariadb, slurmdbd and slurmctld on the controller.\n\n"
                         "Example:  hostler logs hello --node cpu-0 --unit startup");
    add_text(output, "--node", options_.node, "NODE", "The machine (default: the controller)");
    add_text(output, "--unit", options_.unit, "UNIT", "One daemon or script (default: all)");
    output.add_option("-n,--lines", options_.lines, "The last so many of each (default 20)")->type_name("N");
    add_format(output);

    CLI::App& explain = add_cluster_verb("why", why, "Explain why a job waits or a node is out of service",
                                         "Examples:  hostler why hello 42\n           hostler why hello cpu-3");
    add_text(explain, "JOB-OR-NODE", options_.subject, "", "A job's id or a node's name")->required();
    add_format(explain);

    CLI::App& costs = add_cluster_verb("usage", usage, "Show hours and money by account and user, and idle nodes' cost",
                                       "A time is a date, an RFC 3339 time, or an age such as 7d.\n\n"
                                       "Example:  hostler usage hello --since 2026-03-01");
    add_text(costs, "--since", options_.since, "TIME", "The start (default: the cluster's creation)");
    add_text(costs, "--until", options_.until, "TIME", "The end (default: now)");
    add_format(costs);

    CLI::App& check = add_verb("doctor", doctor, "Check this machine, or a cluster",
                               "Each finding comes with the command that mends it. Exits 1 if there is one.");
    add_text(check, "CLUSTER", options_.cluster, "", "Check this cluster");
    add_format(check);
  }

  void add_access_verbs() {
    CLI::App& shell = add_cluster_verb("ssh", ssh, "Log in to a cluster, or run a command there",
                                       "A command follows `--`. Its exit status is passed on.\n\n"
                                       "Example:  hostler ssh hello -- srun -N2 hostname");
    add_text(shell, "--node", options_.node, "NODE", "The machine (default: a login node)");
    add_text(shell, "--user", options_.user, "USER", "The login (default: your own)");

    CLI::App& entries = add_verb("ssh-config", ssh_config, "Print entries for plain ssh, scp, rsync and editors",
                                 "The cluster's name then stands for its login node.\n\n"
                                 "Example:  hostler ssh-config >> ~/.ssh/config && scp job.sh hello:");
    add_text(entries, "CLUSTER", options_.cluster, "", "Only this cluster");
  }

  void add_delete() {
    CLI::App& command = add_cluster_verb("delete", remove, "Delete a cluster and the storage that it made",
                                         "Says what will go, and asks for the cluster's name. Also called `destroy`.");
    command.alias("destroy");
    command.add_flag("--keep-storage", options_.keep_storage, "Keep the homes and other storage");
    add_waiting(command);
  }

  CLI::App app_{"hostler turns one file into a running Slurm cluster, and keeps it that way.", "hostler"};
  Options options_;
  Verb chosen_ = nullptr;
};

}  // namespace

int run(const Strings& arguments) {
  // Those that were started through /proc/self/exe would be listed as "exe".
  prctl(PR_SET_NAME, "hostler");
  const bool is_internal = !arguments.empty() && arguments.front() == "internal";
  try {
    if (!is_internal) return Parser().run(arguments);
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    return internal({arguments.begin() + 1, arguments.end()});
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    fmt::print(stderr, "{}{}\n", is_internal ? "" : "error: ", error.what());
    if (!error.hint().empty()) fmt::print(stderr, "{}\n", error.hint());
    return error.kind() == ErrorKind::kInvalid ? kBadInput : kFailed;
  }
}

}  // namespace hostler::cli
