#include "burn_in/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

namespace hostler::burn_in {
namespace {

using api::CheckedNode;
using Pair = std::pair<size_t, size_t>;

// A node is blamed only after so many bad runs beside good nodes.
constexpr size_t kTrials = 3;
constexpr size_t kControlPairs = 4;

class PairSearch {
 public:
  PairSearch(const Strings& names, const Limits& limits, const Measure& measure, Outcome& outcome)
      : names_(names), limits_(limits), measure_(measure), outcome_(outcome), nodes_(names.size()) {}

  void run() {
    screen();
    if (good_nodes().empty()) return judge_without_a_good_pair();
    confirm();
    const double control = control_bandwidth();
    for (size_t node = 0; node < nodes_.size(); ++node) judge(node, control);
    judge_stray_failures();
    if (nodes_.size() == 2 && limits_.least_bandwidth == 0) {
      outcome_.notes.push_back(
          fmt::format("{} and {} have no other pair to be compared with. --min-bandwidth gives them a mark.", names_[0],
                      names_[1]));
    }
  }

 private:
  struct Node {
    // A pair is as slow as its worse node, so one good run clears both.
    double best = 0;
    bool has_passed = false;
    std::string last_failure;
    // The good nodes that it was tried with as a suspect, and how many of those runs failed.
    std::vector<size_t> witnesses;
    size_t failed_trials = 0;
  };
  struct Failure {
    Pair pair;
    Reading reading;
  };

  std::vector<Reading> round(const std::string& purpose, const std::vector<Pair>& pairs) {
    if (pairs.empty()) return {};
    std::vector<Strings> groups;
    for (const auto& [a, b] : pairs) groups.push_back({names_[std::min(a, b)], names_[std::max(a, b)]});
    std::vector<Reading> readings = measure_(purpose, groups);
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (!readings[i].passed()) failures_.push_back({pairs[i], readings[i]});
      for (Node* node : {&nodes_[pairs[i].first], &nodes_[pairs[i].second]}) {
        node->has_passed |= readings[i].passed();
        if (readings[i].passed()) node->best = std::max(node->best, readings[i].bandwidth);
        if (!readings[i].passed()) node->last_failure = readings[i].failure;
      }
    }
    return readings;
  }

  // The upper quartile, which is a good node's for as long as the bad ones are a minority. The control rounds leave
  // it: a mark that they raised would fail nodes that get no further trial.
  void update_usual() {
    std::vector<double> bests;
    for (const Node& node : nodes_) {
      if (node.has_passed) bests.push_back(node.best);
    }
    std::ranges::sort(bests);
    usual_ = bests.empty() ? 0 : bests[bests.size() * 3 / 4];
  }

  double bar(double usual) const { return std::max(limits_.least_bandwidth, limits_.share * usual); }
  bool reaches(size_t node, double usual) const { return nodes_[node].has_passed && nodes_[node].best >= bar(usual); }

  std::set<size_t> good_nodes() const {
    std::set<size_t> good;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (reaches(node, usual_)) good.insert(good.end(), node);
    }
    return good;
  }

  void pair_by_mask(size_t mask) {
    std::vector<Pair> pairs;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (const size_t other = node ^ mask; node < other && other < nodes_.size()) pairs.emplace_back(node, other);
    }
    round("pairs", pairs);
    update_usual();
  }

  // Every pair within each four neighbours, and then farther ones until some pair is good.
  void screen() {
    for (const size_t mask : {1U, 2U, 3U}) pair_by_mask(nodes_.size() == 2 ? 1 : mask);
    for (size_t mask = 4; mask < nodes_.size() && good_nodes().empty(); mask *= 2) pair_by_mask(mask);
  }

  // The nearest, because far nodes may be slower together through no fault of their own. A new one if there is one.
  size_t take_witness(size_t suspect, std::set<size_t>& free) const {
    auto nearby = free.lower_bound(suspect);
    for (size_t back = 0; back < kTrials && nearby != free.begin(); ++back) --nearby;
    std::vector<size_t> candidates;
    for (; nearby != free.end() && candidates.size() < 2 * kTrials; ++nearby) candidates.push_back(*nearby);
    const size_t witness = std::ranges::min(candidates, {}, [&](size_t node) {
      return std::pair(std::ranges::count(nodes_[suspect].witnesses, node),
                       std::max(node, suspect) - std::min(node, suspect));
    });
    free.erase(witness);
    return witness;
  }

  // Each suspect that is cleared is a witness from then on, so their number can double in each round.
  void confirm() {
    const size_t most_rounds = 2 * (kTrials + std::bit_width(nodes_.size()));
    for (size_t count = 0; count < most_rounds; ++count) {
      std::set<size_t> free = good_nodes();
      std::vector<size_t> suspects;
      for (size_t node = 0; node < nodes_.size(); ++node) {
        if (!free.contains(node) && nodes_[node].witnesses.size() < kTrials) suspects.push_back(node);
      }
      if (suspects.empty()) return;
      std::ranges::stable_sort(suspects, {}, [&](size_t node) { return nodes_[node].witnesses.size(); });
      suspects.resize(std::min(suspects.size(), free.size()));
      std::vector<Pair> pairs;
      for (const size_t suspect : suspects) pairs.emplace_back(suspect, take_witness(suspect, free));
      const std::vector<Reading> readings = round("suspects", pairs);
      update_usual();
      for (size_t i = 0; i < pairs.size(); ++i) {
        nodes_[pairs[i].first].witnesses.push_back(pairs[i].second);
        if (!readings[i].passed()) ++nodes_[pairs[i].first].failed_trials;
      }
    }
  }

  // What good nodes do now. Something that has slowed or broken them all must not be blamed on the suspects.
  double control_bandwidth() {
    const std::set<size_t> good = good_nodes();
    if (good.size() == nodes_.size()) return usual_;
    const std::vector<size_t> list(good.begin(), good.end());
    std::vector<Pair> pairs;
    for (size_t i = 0; i + 1 < list.size() && pairs.size() < kControlPairs; i += 2)
      pairs.emplace_back(list[i], list[i + 1]);
    double best = 0;
    for (size_t count = 0; count < kTrials; ++count) {
      for (const Reading& reading : round("control", pairs)) {
        if (reading.passed()) best = std::max(best, reading.bandwidth);
      }
      bool decides = best > 0 && best >= limits_.least_bandwidth;
      for (size_t node = 0; node < nodes_.size(); ++node) decides &= good.contains(node) || !reaches(node, best);
      if (decides) break;
    }
    return std::min(best, usual_);
  }

  void judge(size_t index, double control) {
    const Node& node = nodes_[index];
    const std::string& name = names_[index];
    outcome_.nodes[name].set_bus_bandwidth(node.best);
    const bool control_holds = control > 0 && control >= limits_.least_bandwidth;
    if (reaches(index, control_holds ? control : usual_)) return outcome_.judge(name, CheckedNode::GOOD);
    if (!control_holds)
      return outcome_.judge(name, CheckedNode::UNCLEAR, "its tests went badly, but in the end so did the good nodes'");
    if (node.witnesses.size() < kTrials)
      return outcome_.judge(name, CheckedNode::UNCLEAR, "its tests went badly, with too few good nodes to confirm it");
    if (node.failed_trials == node.witnesses.size())
      return outcome_.judge(name, CheckedNode::FAILING, node.last_failure);
    outcome_.judge(name, CheckedNode::SLOW,
                   fmt::format("{} at best, where {} is usual", bandwidth_text(node.best), bandwidth_text(usual_)));
  }

  // Failures of two nodes that have both passed otherwise: a bad path between them, a node that fails now and then, or
  // chance.
  void judge_stray_failures() {
    const auto is_stray = [&](const Failure& failure) {
      return is_good(failure.pair.first) && is_good(failure.pair.second);
    };
    std::erase_if(failures_, std::not_fn(is_stray));
    std::vector<Pair> again;
    std::set<size_t> taken;
    for (const auto& [pair, reading] : failures_) {
      if (taken.contains(pair.first) || taken.contains(pair.second)) continue;
      taken.insert({pair.first, pair.second});
      again.push_back(pair);
    }
    round("failed pairs", again);
    std::map<size_t, std::vector<const Failure*>> by_node;
    for (const Failure& failure : failures_) {
      by_node[failure.pair.first].push_back(&failure);
      by_node[failure.pair.second].push_back(&failure);
    }
    const auto partners_of = [&](size_t node) {
      std::set<size_t> partners;
      for (const Failure* one : by_node.at(node)) partners.insert(one->pair.first ^ one->pair.second ^ node);
      return partners;
    };
    for (const auto& [node, failures] : by_node) {
      const std::set<size_t> partners = partners_of(node);
      // Its one bad partner failed with others too.
      if (partners.size() == 1 && partners_of(*partners.begin()).size() > 1) continue;
      Strings others;
      for (const size_t partner : partners) others.push_back(names_[partner]);
      const Reading& first = failures.front()->reading;
      const std::string text = fmt::format("failed {} with {}, and passed otherwise: {}",
                                           failures.size() == 1 ? "once" : counted(std::ssize(failures), "time"),
                                           join(others, ", "), first.failure);
      outcome_.judge(names_[node], failures.size() > 1 || first.wrong_sums ? CheckedNode::UNCLEAR : CheckedNode::GOOD,
                     text);
    }
  }

  bool is_good(size_t node) const { return outcome_.nodes.at(names_[node]).verdict() == CheckedNode::GOOD; }

  void judge_without_a_good_pair() {
    if (usual_ == 0) return judge_alone();
    for (size_t node = 0; node < nodes_.size(); ++node) {
      outcome_.nodes[names_[node]].set_bus_bandwidth(nodes_[node].best);
      outcome_.judge(names_[node], CheckedNode::UNCLEAR,
                     fmt::format("no pair reaches {}, and {} is usual", bandwidth_text(limits_.least_bandwidth),
                                 bandwidth_text(usual_)));
    }
  }

  void judge_alone() {
    std::vector<Strings> groups;
    for (const std::string& name : names_) groups.push_back({name});
    std::vector<Reading> readings = measure_("single nodes", groups);
    if (!std::ranges::all_of(readings, &Reading::passed)) {
      const std::vector<Reading> second = measure_("single nodes", groups);
      for (size_t node = 0; node < nodes_.size(); ++node) {
        if (second[node].passed()) readings[node] = second[node];
      }
    }
    const auto passed = std::ranges::count_if(readings, &Reading::passed);
    for (size_t node = 0; node < nodes_.size(); ++node) {
      const std::string& name = names_[node];
      if (passed == 0) {
        outcome_.judge(name, CheckedNode::UNCLEAR, "the test passes on no node: " + readings[node].failure);
      } else if (!readings[node].passed()) {
        outcome_.judge(name, CheckedNode::FAILING, readings[node].failure);
      } else if (passed == 1) {
        outcome_.judge(name, CheckedNode::GOOD, "it had no partner of its kind, so its speed was not judged");
      } else {
        outcome_.judge(name, CheckedNode::UNCLEAR, "it passes alone, and no pair does: " + nodes_[node].last_failure);
      }
    }
  }

  const Strings& names_;
  const Limits& limits_;
  const Measure& measure_;
  Outcome& outcome_;
  std::vector<Node> nodes_;
  std::vector<Failure> failures_;
  double usual_ = 0;
};

}  // namespace

void Outcome::judge(const std::string& node, CheckedNode::Verdict verdict, const std::string& message) {
  CheckedNode& entry = nodes[node];
  entry.set_name(node);
  entry.set_verdict(verdict);
  entry.set_message(message);
}

std::string bandwidth_text(double bandwidth) {
  return bandwidth < 1 ? fmt::format("{:.3g} MB/s", std::min(bandwidth * 1000, 999.0))
                       : fmt::format("{:.{}f} GB/s", bandwidth, bandwidth < 10 ? 2 : 1);
}

void search_pairs(const Strings& nodes, const Limits& limits, const Measure& measure, Outcome& outcome) {
  if (!nodes.empty()) PairSearch(nodes, limits, measure, outcome).run();
}

}  // namespace hostler::burn_in
