#include <fmt/core.h>

#include <algorithm>

#include "burn_in/search.h"

namespace hostler::burn_in {
namespace {

using api::CheckedNode;

// Each costs a bisection.
constexpr int kMostFaults = 3;

class WholeSearch {
 public:
  WholeSearch(const Measure& measure, Outcome& outcome) : measure_(measure), outcome_(outcome) {}

  void run(Strings nodes) {
    for (int faults = 0;; ++faults) {
      std::erase_if(nodes, [&](const auto& node) { return outcome_.nodes.at(node).verdict() != CheckedNode::GOOD; });
      if (nodes.size() < 2) return;
      const Reading reading = better_of_two("all good nodes", nodes);
      if (reading.passed()) {
        outcome_.whole_nodes = static_cast<int>(nodes.size());
        outcome_.whole_bandwidth = reading.bandwidth;
        return;
      }
      if (faults == kMostFaults) return leave_unclear(nodes, reading);
      if (!find_fault(nodes, reading)) return;
    }
  }

 private:
  Reading once(const std::string& purpose, const Strings& group) const { return measure_(purpose, {group}).front(); }

  // Wrong sums are never chance.
  Reading better_of_two(const std::string& purpose, const Strings& group) const {
    const Reading first = once(purpose, group);
    return first.passed() || first.wrong_sums ? first : once(purpose, group);
  }

  // The shortest start of the list that fails together with `beside`. The whole list is known to.
  Strings shortest_failing(const Strings& nodes, const Strings& beside) const {
    // A group has two nodes at least.
    ptrdiff_t passing = beside.empty() ? 1 : 0;
    ptrdiff_t failing = std::ssize(nodes);
    while (failing - passing > 1) {
      const ptrdiff_t middle = (passing + failing) / 2;
      Strings group(nodes.begin(), nodes.begin() + middle);
      group.insert(group.end(), beside.begin(), beside.end());
      (once("bisection", group).passed() ? passing : failing) = middle;
    }
    return {nodes.begin(), nodes.begin() + failing};
  }

  // False if no one or two nodes explain the failure.
  bool find_fault(const Strings& nodes, const Reading& whole) {
    const Strings group = shortest_failing(nodes, {});
    const std::string& last = group.back();
    const std::string other = shortest_failing({group.begin(), group.end() - 1}, {last}).back();
    const Reading pair = better_of_two("suspects", {other, last});
    if (pair.passed()) {
      leave_unclear(group, whole);
      return false;
    }
    // From the far end, because `other` is the first node whenever `last` fails with all.
    const auto third =
        std::find_if(nodes.rbegin(), nodes.rend(), [&](auto& one) { return one != last && one != other; });
    const bool last_passes = third != nodes.rend() && better_of_two("suspects", {last, *third}).passed();
    const bool other_passes = third != nodes.rend() && better_of_two("suspects", {other, *third}).passed();
    if (last_passes != other_passes) {
      outcome_.judge(last_passes ? other : last, CheckedNode::FAILING, pair.failure);
    } else {
      outcome_.judge(last, CheckedNode::UNCLEAR, fmt::format("it fails with {}: {}", other, pair.failure));
      outcome_.judge(other, CheckedNode::UNCLEAR, fmt::format("it fails with {}: {}", last, pair.failure));
    }
    return true;
  }

  void leave_unclear(const Strings& group, const Reading& reading) {
    const std::string text =
        fmt::format("these {} fail as a group, and no one of them is to blame: {}", group.size(), reading.failure);
    for (const std::string& node : group) outcome_.judge(node, CheckedNode::UNCLEAR, text);
  }

  const Measure& measure_;
  Outcome& outcome_;
};

}  // namespace

void search_whole(Strings nodes, const Measure& measure, Outcome& outcome) {
  WholeSearch(measure, outcome).run(std::move(nodes));
}

}  // namespace hostler::burn_in
