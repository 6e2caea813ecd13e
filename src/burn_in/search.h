#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "proto/burn_in.pb.h"

// Which nodes to test together, and which to blame. It depends on the readings alone.
namespace hostler::burn_in {

// Of one all-reduce over a group of nodes.
struct Reading {
  // Bus bandwidth in GB/s. A group of one rank has none.
  double bandwidth = 0;
  // Empty if it passed.
  std::string failure;
  bool wrong_sums = false;

  bool passed() const { return failure.empty(); }
};

// One round: groups that share no node. Returns a reading for each.
using Measure = std::function<std::vector<Reading>(const std::string& purpose, const std::vector<Strings>& groups)>;

struct Limits {
  // A node is slow below this share of the usual bandwidth, or below the least.
  double share = 0;
  double least_bandwidth = 0;
};

struct Outcome {
  std::map<std::string, api::CheckedNode> nodes;
  Strings notes;
  int whole_nodes = 0;
  double whole_bandwidth = 0;

  void judge(const std::string& node, api::CheckedNode::Verdict verdict, const std::string& message = {});
};

// "12.3 GB/s"
std::string bandwidth_text(double bandwidth);

// Judges nodes that should be equally fast, by pairs. Neighbours in the list are paired first.
void search_pairs(const Strings& nodes, const Limits& limits, const Measure& measure, Outcome& outcome);
// Runs those that were judged good as one group, and bisects it if it fails.
void search_whole(Strings nodes, const Measure& measure, Outcome& outcome);

}  // namespace hostler::burn_in
