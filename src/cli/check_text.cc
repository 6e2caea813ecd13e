#include "cli/check_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "burn_in/search.h"
#include "cli/output.h"
#include "spec/hostlist.h"

namespace hostler::cli {
namespace {

using api::CheckedNode;
using burn_in::bandwidth_text;

Strings row_of(const std::vector<const CheckedNode*>& alike) {
  Strings names;
  std::vector<double> bandwidths;
  for (const CheckedNode* node : alike) {
    names.push_back(node->name());
    if (node->bus_bandwidth() > 0) bandwidths.push_back(node->bus_bandwidth());
  }
  std::string range = "-";
  if (!bandwidths.empty()) {
    range = bandwidth_text(std::ranges::min(bandwidths));
    if (const std::string most = bandwidth_text(std::ranges::max(bandwidths)); most != range) range += " to " + most;
  }
  const CheckedNode& first = *alike.front();
  const std::string& verdict = CheckedNode::Verdict_Name(first.verdict());
  return {compress_hostlist(names),
          (is_finding(first) ? verdict : lower(verdict)) + (first.drained() ? ", drained" : ""), range,
          first.message()};
}

}  // namespace

bool is_finding(const CheckedNode& node) { return node.verdict() >= CheckedNode::UNHEALTHY; }

std::string check_text(const api::CheckReport& report) {
  std::map<std::tuple<int, bool, std::string>, std::vector<const CheckedNode*>> groups;
  for (const CheckedNode& node : report.nodes())
    groups[{node.verdict(), node.drained(), node.message()}].push_back(&node);
  std::vector<Strings> rows{{"NODES", "VERDICT", "BEST PAIR", "DETAIL"}};
  for (const auto& [key, alike] : groups) rows.push_back(row_of(alike));

  std::string text = table(rows);
  if (!report.partitions().empty() || !report.notes().empty()) text += "\n";
  for (const api::CheckedPartition& partition : report.partitions()) {
    text += fmt::format("Partition {}: {} all-reduce, {}", partition.name(), partition.test(),
                        counted(partition.rounds(), "round"));
    if (partition.whole_nodes() > 0) {
      text += fmt::format("; {} over its {} good nodes", bandwidth_text(partition.whole_bus_bandwidth()),
                          partition.whole_nodes());
    }
    text += ".\n";
  }
  for (const std::string& note : report.notes()) text += "Note: " + note + "\n";
  return text;
}

}  // namespace hostler::cli
