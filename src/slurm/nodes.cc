#include "slurm/nodes.h"

#include <algorithm>

#include "base/process.h"
#include "slurm/change.h"
#include "spec/hostlist.h"

namespace hostler::slurm {
namespace {

// The text after a leading "KEY=", up to the next blank.
std::string_view first_value(std::string_view line) {
  const std::string_view value = line.substr(line.find('=') + 1);
  return value.substr(0, value.find(' '));
}

}  // namespace

bool NodeState::is(std::string_view state) const { return std::ranges::find(states, state) != states.end(); }

NodeStates parse_nodes(std::string_view output) {
  NodeStates nodes;
  NodeState* node = nullptr;
  for (const std::string& line : split(output, '\n')) {
    if (line.starts_with("NodeName=")) node = &nodes[printable(first_value(line))];
    if (node == nullptr) continue;
    if (line.starts_with("   State=") && node->states.empty()) {
      node->states = split_nonempty(printable(first_value(line)), '+');
    } else if (line.starts_with("   CPUAlloc=")) {
      node->allocated_cpus = parse_int(first_value(line)).value_or(0);
    } else if (line.starts_with("   AllocTRES=")) {
      for (const std::string& item : split(first_value(line), ',')) {
        if (item.starts_with("gres/gpu=")) node->allocated_gpus = parse_int(first_value(item)).value_or(0);
      }
    } else if (line.starts_with("   LastBusyTime=")) {
      node->last_busy = parse_int(first_value(line)).value_or(0);
    } else if (line.starts_with("   Reason=")) {
      // It ends in " [user@time]".
      const std::string_view reason = std::string_view(line).substr(line.find('=') + 1);
      node->reason = printable(reason.ends_with(']') ? reason.substr(0, reason.rfind(" [")) : reason);
      const std::string_view stamp = reason.substr(reason.rfind('@') + 1);
      node->reason_time = parse_int(stamp.substr(0, stamp.size() - 1)).value_or(0);
    }
  }
  return nodes;
}

NodeStates read_nodes() {
  // slurmctld makes a node FUTURE, and hides it, if its name does not resolve at the start.
  return parse_nodes(
      run_checked({.argv = {"scontrol", "--all", "--future", "show", "nodes"}, .env = {"SLURM_TIME_FORMAT=%s"}}));
}

void forget_addresses(const Strings& names) {
  const std::string hostlist = compress_hostlist(names);
  change({.argv = {"scontrol", "update", "NodeName=" + hostlist, "NodeAddr=" + hostlist}});
}

std::string one_line(std::string_view text) {
  constexpr size_t kLongest = 250;
  return std::string(trim(printable(replace_all(replace_all(text.substr(0, kLongest), "\n", " "), "\"", "'"))));
}

void update_nodes(const Strings& names, const std::string& state, const std::string& reason) {
  Strings argv{"scontrol", "update", "NodeName=" + compress_hostlist(names), "State=" + state};
  // scontrol strips one pair of quotes.
  if (!reason.empty()) argv.push_back("Reason=\"" + reason + "\"");
  change({.argv = argv});
}

}  // namespace hostler::slurm
