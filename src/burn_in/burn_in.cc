#include "burn_in/burn_in.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "spec/hostlist.h"

namespace hostler::burn_in {
namespace {

using api::CheckedNode;

Strings names_of(const std::vector<Candidate>& nodes) {
  Strings names;
  for (const Candidate& node : nodes) names.push_back(node.name);
  return names;
}

std::string summary_of(const std::vector<Reading>& readings) {
  std::vector<double> passed;
  for (const Reading& reading : readings) {
    if (reading.passed()) passed.push_back(reading.bandwidth);
  }
  std::ranges::sort(passed);
  Strings parts;
  if (!passed.empty() && passed.back() == 0) parts.push_back(fmt::format("{} passed", passed.size()));
  if (passed.size() == 1 && passed.back() > 0) parts.push_back(bandwidth_text(passed.back()));
  if (passed.size() > 1 && passed.back() > 0)
    parts.push_back(fmt::format("{} to {}", bandwidth_text(passed.front()), bandwidth_text(passed.back())));
  if (passed.size() < readings.size()) parts.push_back(fmt::format("{} failed", readings.size() - passed.size()));
  return join(parts, ", ");
}

class ShareCheck {
 public:
  ShareCheck(const Share& share, const Settings& settings, LoginShell& shell,
             const std::function<NodesByName()>& read_nodes, Progress& progress)
      : share_(share), settings_(settings), shell_(shell), read_nodes_(read_nodes), progress_(progress) {
    summary_.set_name(share.partition);
  }

  void run() {
    progress_.begin(share_.partition.empty() ? "Health" : "Health of " + share_.partition);
    select();
    const auto unhealthy = std::ranges::count(outcome_.nodes, CheckedNode::UNHEALTHY,
                                              [](const auto& entry) { return entry.second.verdict(); });
    progress_.end(fmt::format("{} to test, {} unhealthy, {} skipped", counted(std::ssize(ready_), "node"), unhealthy,
                              std::ssize(outcome_.nodes) - unhealthy),
                  unhealthy == 0);
    std::optional<Allocation> allocation = allocate();
    if (!allocation) return;
    try {
      test_interconnect(*allocation);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kFailed) allocation->release();
      throw;
    }
    // The load may have brought out an error, and the nodes that were started have now been checked.
    NodesByName tested = std::exchange(nodes_, read_nodes_());
    allocation->release();
    for (const Candidate& node : ready_) {
      // What was found is not of the machine that it has now.
      if (tested[node.name].create_time().seconds() != nodes_[node.name].create_time().seconds())
        outcome_.judge(node.name, CheckedNode::UNCLEAR,
                       "it lost its machine during the check; `hostler events` says how");
      if (const std::string finding = health_finding(nodes_[node.name]); !finding.empty())
        outcome_.judge(node.name, CheckedNode::UNHEALTHY, finding);
    }
  }

  void add_to(api::CheckReport& report) {
    note_missing_checks();
    for (const Candidate& node : share_.nodes) {
      if (!outcome_.nodes.contains(node.name))
        outcome_.judge(node.name, CheckedNode::SKIPPED, "its interconnect was not tested");
      *report.add_nodes() = outcome_.nodes.at(node.name);
    }
    for (const std::string& note : outcome_.notes) report.add_notes(note);
    summary_.set_whole_nodes(outcome_.whole_nodes);
    summary_.set_whole_bus_bandwidth(outcome_.whole_bandwidth);
    if (!summary_.test().empty()) *report.add_partitions() = summary_;
  }

 private:
  void select() {
    nodes_ = read_nodes_();
    const slurm::NodeStates states = read_node_states(shell_);
    ready_.clear();
    outcome_ = {};
    for (const Candidate& node : share_.nodes) {
      const auto state = states.find(node.name);
      rpc::Node& known = nodes_[node.name];
      known.set_name(node.name);
      if (auto verdict = set_aside(known, state == states.end() ? nullptr : &state->second, settings_.may_start)) {
        outcome_.nodes[node.name] = std::move(*verdict);
      } else if (share_.partition.empty()) {
        outcome_.judge(node.name, CheckedNode::SKIPPED, "it is in no partition");
      } else {
        ready_.push_back(node);
      }
    }
  }

  // Another job may take a node first, or the check before a job turn one away. The rest are then tried without it.
  std::optional<Allocation> allocate() {
    constexpr int kTries = 3;
    for (int tries = 1; !ready_.empty(); ++tries) {
      const auto is_off = [&](const Candidate& node) { return nodes_[node.name].state() == rpc::Node::UNPROVISIONED; };
      const auto off = std::ranges::count_if(ready_, is_off);
      const bool dynamic = std::ranges::any_of(ready_, [&](const auto& node) { return nodes_[node.name].dynamic(); });
      // A node that has just begun to power down cannot be had for a longer time than this, so none is started by
      // chance.
      const int patience = dynamic && !settings_.may_start ? 2 : 30;
      const Strings wanted = names_of(ready_);
      progress_.begin("Job on " + counted(std::ssize(wanted), "node"));
      if (off > 0) progress_.update("starting " + counted(off, "machine"));
      try {
        std::optional<Allocation> allocation(
            std::in_place, shell_,
            AllocationRequest{share_.partition, wanted, std::ranges::min(ready_, {}, &Candidate::gpus).gpus,
                              (settings_.deadline - Clock::now()) / 1s, patience});
        progress_.end(off > 0 ? "started " + counted(off, "machine") : "", true);
        if (off > 0) nodes_ = read_nodes_();
        return allocation;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kFailed) throw;
        select();
        if (tries == kTries || names_of(ready_) == wanted) throw;
        progress_.end("a node is no longer free", false);
      }
    }
    return std::nullopt;
  }

  void test_interconnect(Allocation& allocation) {
    progress_.begin("Test program");
    const Test test = prepare_test(shell_, allocation, ready_, settings_.test, outcome_.notes);
    summary_.set_test(name_of(test.kind));
    progress_.end(test.kind == TestKind::kNccl ? "NCCL's " + test.path : "an MPI all-reduce, built with mpicc", true);

    std::ranges::stable_sort(ready_, {}, [&](const Candidate& node) {
      const resolved::Place& place = nodes_[node.name].place();
      return std::tie(place.block(), place.sub_block());
    });
    std::map<std::string, Strings> by_kind;
    for (const Candidate& node : ready_) {
      by_kind[node.kind].push_back(node.name);
      gpus_[node.name] = node.gpus;
    }
    const Measure measure = [&](const std::string& purpose, const std::vector<Strings>& groups) {
      return round(allocation, test, purpose, groups);
    };
    for (const auto& [kind, names] : by_kind) search_pairs(names, settings_.limits, measure, outcome_);
    search_whole(names_of(ready_), measure, outcome_);
  }

  std::vector<Reading> round(Allocation& allocation, const Test& test, const std::string& purpose,
                             const std::vector<Strings>& groups) {
    summary_.set_rounds(summary_.rounds() + 1);
    progress_.begin(fmt::format("{} {}: {}", name_of(test.kind), summary_.rounds(), purpose));
    std::vector<JobStep> steps;
    for (const Strings& group : groups) {
      int gpus = INT_MAX;
      for (const std::string& node : group) gpus = std::min(gpus, gpus_.at(node));
      steps.push_back(test_step(test, group, gpus));
    }
    const auto tell = [&](size_t ended) { progress_.update(fmt::format("{} of {}", ended, steps.size())); };
    tell(0);
    const std::vector<StepResult> results = allocation.run(steps, steps_at_once(test.simulated), tell);
    std::vector<Reading> readings;
    for (size_t i = 0; i < groups.size(); ++i) readings.push_back(read_result(test, groups[i].size(), results[i]));
    progress_.end(summary_of(readings), std::ranges::all_of(readings, &Reading::passed));
    return readings;
  }

  // A check that did not run has not passed.
  void note_missing_checks() {
    std::map<std::string, Strings> by_cause;
    for (const Candidate& candidate : share_.nodes) {
      const rpc::Node& node = nodes_[candidate.name];
      if (node.state() == rpc::Node::ACTIVE && node.health() == rpc::Node::HEALTH_UNSPECIFIED)
        by_cause["no health check has run"].push_back(candidate.name);
      for (const rpc::CheckResult& check : node.checks()) {
        if (check.outcome() == rpc::CheckResult::NOT_RUN)
          by_cause[fmt::format("the check {} did not run: {}", check.name(), check.message())].push_back(
              candidate.name);
      }
    }
    for (const auto& [cause, names] : by_cause)
      outcome_.notes.push_back(fmt::format("On {}, {}.", compress_hostlist(names), cause));
  }

  const Share& share_;
  const Settings& settings_;
  LoginShell& shell_;
  const std::function<NodesByName()>& read_nodes_;
  Progress& progress_;
  NodesByName nodes_;
  std::vector<Candidate> ready_;
  std::map<std::string, int> gpus_;
  Outcome outcome_;
  api::CheckedPartition summary_;
};

}  // namespace

void check_share(const Share& share, const Settings& settings, LoginShell& shell,
                 const std::function<NodesByName()>& read_nodes, Progress& progress, api::CheckReport& report) {
  ShareCheck check(share, settings, shell, read_nodes, progress);
  try {
    check.run();
  } catch (const Error&) {
    check.add_to(report);
    throw;
  }
  check.add_to(report);
}

}  // namespace hostler::burn_in
