#include <fmt/core.h>

#include "base/time.h"
#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {
namespace {

constexpr const char* kHistory = "history";

// "report-faulty" is REPORT_FAULTY.
std::string as_constant(const std::string& word) {
  std::string name = replace_all(trim(word), "-", "_");
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

int show_history(const Options& options, const Strings& nodes) {
  const auto history =
      Client(options).get<rpc::FaultHistory>(cluster_path(options.cluster, "faults"), {{"node", join(nodes, ",")}});
  if (print_structured(history, options.format)) return 0;
  if (history.faults().empty()) {
    remark("No fault is on record.");
    return 0;
  }
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  std::vector<Strings> rows{{"TIME", "NODE", "HOST", "JOBS", "FAULT"}};
  for (auto fault = history.faults().rbegin(); fault != history.faults().rend(); ++fault) {
    rows.push_back({format_time(fault->time().seconds()), fault->node(), or_dash(fault->host()),
                    or_dash(join(fault->jobs(), ",")), fault->message()});
  }
  fmt::print("{}", table(rows));
  if (history.hosts().empty()) return 0;
  rows = {{"HOST", "NODE", "FAULTS", "STANDING"}};
  for (const rpc::PhysicalHost& host : history.hosts()) {
    rows.push_back(
        {host.name(), or_dash(host.node()), std::to_string(host.faults()), host.kept_out() ? "kept out" : "suspect"});
  }
  fmt::print("\n{}", table(rows));
  return 0;
}

}  // namespace

int act_on_nodes(const Options& given) {
  const NodeActionFlags& flags = given.node_action;
  const bool has_flags = !flags.reason.empty() || !flags.behavior.empty() || given.no_drain;
  if (has_flags && (flags.words.empty() || given.cluster == kHistory)) {
    throw Error(ErrorKind::kInvalid, "--reason, --behavior and --no-drain need an action that changes a node",
                "As in: hostler nodes drain CLUSTER cpu-0 --reason 'new fans'");
  }
  if (flags.words.empty()) return cli::nodes(given);
  // The first word was taken for the cluster.
  const std::string& verb = given.cluster;
  const Strings verbs{"drain", "resume", "replace", "report-faulty", kHistory};
  if (std::ranges::count(verbs, verb) == 0) {
    const auto meant = closest(verb, verbs);
    throw Error(
        ErrorKind::kInvalid, fmt::format("{} is not one of {}", quote(verb), join(verbs, ", ")),
        meant ? fmt::format("Did you mean {}?", *meant) : "The action comes first: hostler nodes drain CLUSTER NODE");
  }
  Options options = given;
  options.cluster = flags.words.front();
  options = with_full_name_split(options);
  const Strings nodes(flags.words.begin() + 1, flags.words.end());
  if (verb == kHistory) return show_history(options, nodes);
  if (nodes.empty()) {
    throw Error(ErrorKind::kInvalid, "no node is named", fmt::format("As in: hostler nodes {} CLUSTER cpu-0", verb));
  }

  rpc::NodeAction action;
  auto kind = rpc::NodeAction::KIND_UNSPECIFIED;
  rpc::NodeAction::Kind_Parse(as_constant(verb), &kind);
  action.set_kind(kind);
  for (const std::string& node : nodes) action.add_nodes(printable(node));
  action.set_reason(printable(flags.reason));
  action.set_behavior(as_constant(printable(flags.behavior)));
  action.set_no_drain(options.no_drain);
  const auto reply = Client(options).ask<rpc::NodeActionReply>(
      {"POST", cluster_path(options.cluster, "node-actions"), {}, to_json(action)});
  if (print_structured(reply, options.format)) return 0;
  for (const auto& outcome : reply.outcomes()) fmt::print("{}: {}\n", outcome.node(), outcome.message());
  return 0;
}

}  // namespace hostler::cli
