#include "cli/reference/completion.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "api/home.h"
#include "base/error.h"
#include "base/json.h"
#include "base/user.h"
#include "net/http.h"
#include "net/socket.h"
#include "proto/api.pb.h"

namespace hostler::cli {
namespace {

// Each word with its meaning.
using Offers = std::map<std::string, std::string>;

// A key press starts no director, and waits for no network.
Offers cluster_names() {
  Offers offers;
  if (environment("HOSTLER_URL")) return offers;
  try {
    Stream stream(connect_unix(api::Home::from_environment().socket()));
    if (!stream.socket()) return offers;
    const HttpResponse reply = send_http(stream, {"GET", "/hostler/v1/clusters"}, 2s);
    const auto list = from_json<api::ClusterList>(reply.body, UnknownFields::kIgnore);
    for (const api::Cluster& cluster : list.clusters()) offers[cluster.name()] = cluster.provider();
  } catch (const Error&) {
    return {};
  }
  return offers;
}

// The words that a command's help lists, a line each, after the opening.
Offers listed_words(const CommandEntry& command, const std::string& opening) {
  Offers offers;
  for (const std::string& line : split(command.more, '\n')) {
    if (!line.starts_with(opening) || std::islower(static_cast<unsigned char>(line[opening.size()])) == 0) continue;
    const std::string word = split(line.substr(opening.size()), ' ').front();
    offers[word] = trim(line.substr(std::min(line.size(), line.find("  ", opening.size()))));
  }
  return offers;
}

// Commands, and actions that stand in a cluster's place, as in `nodes drain`.
Offers words_after(const CommandEntry& command) {
  Offers offers = listed_words(command, fmt::format("hostler {} ", command.name));
  for (const CommandEntry& below : command.commands) offers[below.name] = below.summary;
  return offers;
}

Offers values_of(const FlagEntry& flag) {
  const std::string& name = flag.names.back();
  if (name == "CLUSTER" || name == "--cluster") return cluster_names();
  // The help names the choices that this command has.
  const std::map<std::string, Strings> choices{{"--format", {"table", "json", "yaml"}},
                                               {"--provider", {"local", "hosts", "gce"}},
                                               {"--role", {"viewer", "editor", "admin"}},
                                               {"--phase", {"running", "waiting", "past"}},
                                               {"--test", {"nccl", "mpi"}}};
  Offers offers;
  if (!choices.contains(name)) return offers;
  for (const std::string& choice : choices.at(name)) {
    if (flag.help.find(choice) != std::string::npos) offers[choice] = "";
  }
  return offers;
}

std::string lines_of(const Offers& offers, const std::string& typed, const std::string& before = {}) {
  std::string lines;
  for (const auto& [word, meaning] : offers) {
    if (word.starts_with(typed)) lines += fmt::format("{}{}\t{}\n", before, word, split(meaning, '\n').front());
  }
  return lines;
}

std::string value_lines(const FlagEntry& flag, const std::string& typed, const std::string& before = {}) {
  if (flag.kind == "FILE" || flag.names.back() == "FILE") return ":files\n";
  return lines_of(values_of(flag), typed, before);
}

const FlagEntry* flag_with_value(const CommandEntry& command, const std::string& word) {
  const auto found = std::ranges::find_if(command.flags, [&](const FlagEntry& flag) {
    return !flag.kind.empty() && std::ranges::count(flag.names, word) > 0;
  });
  return found == command.flags.end() ? nullptr : &*found;
}

const CommandEntry* command_below(const CommandEntry& command, const std::string& word) {
  const auto found = std::ranges::find_if(command.commands, [&](const CommandEntry& below) {
    return below.name == word || std::ranges::count(below.aliases, word) > 0;
  });
  return found == command.commands.end() ? nullptr : &*found;
}

// Where the words before the last have led.
struct Position {
  const CommandEntry* command;
  // The flag whose value comes next.
  const FlagEntry* flag = nullptr;
  size_t positionals = 0;
  bool acted = false;
};

Position after(Position at, const std::string& word) {
  const bool is_first = at.positionals == 0 && !at.acted;
  if (at.flag != nullptr) {
    at.flag = nullptr;
  } else if (word.starts_with('-') && word != "-") {
    at.flag = flag_with_value(*at.command, word);
  } else if (const CommandEntry* below = command_below(*at.command, word); is_first && below != nullptr) {
    at.command = below;
  } else if (is_first && words_after(*at.command).contains(word)) {
    at.acted = true;
  } else {
    ++at.positionals;
  }
  return at;
}

std::string flag_lines(const CommandEntry& command, const std::string& typed) {
  if (const size_t equals = typed.find('='); equals != std::string::npos) {
    const FlagEntry* flag = flag_with_value(command, typed.substr(0, equals));
    return flag == nullptr ? "" : value_lines(*flag, typed.substr(equals + 1), typed.substr(0, equals + 1));
  }
  Offers offers{{"--help", "Show the command's help"}};
  for (const FlagEntry& flag : command.flags) {
    for (const std::string& name : flag.names) offers[name] = flag.help;
  }
  return lines_of(offers, typed);
}

}  // namespace

std::string completions(const CommandEntry& program, const Strings& words) {
  const std::string typed = words.empty() ? "" : words.back();
  Position at{&program};
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    // What follows is for another program, on another machine.
    if (words[i] == "--") return "";
    at = after(at, words[i]);
  }
  if (at.flag != nullptr) return value_lines(*at.flag, typed);
  if (typed.starts_with('-')) return flag_lines(*at.command, typed);
  if (at.positionals >= std::max<size_t>(1, at.command->positionals.size())) return "";
  std::string named = at.positionals == 0 && !at.acted ? lines_of(words_after(*at.command), typed) : "";
  if (at.command->positionals.empty()) return named;
  const FlagEntry& positional = at.command->positionals[at.positionals];
  if (positional.names.front() == "KIND") return lines_of(listed_words(*at.command, "  "), typed);
  return named + value_lines(positional, typed);
}

}  // namespace hostler::cli
