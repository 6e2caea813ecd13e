#include "steward/health/node_actions.h"

#include <fmt/core.h>

#include <set>

#include "spec/hostlist.h"

namespace hostler::steward {
namespace {

using Action = rpc::NodeAction;

struct Target {
  const MachineSlot* slot;
  const rpc::Node* node;
  slurm::NodeState slurm;

  bool has_machine() const { return slot->host != nullptr || node->has_create_time(); }
};

std::vector<Target> find_targets(const Strings& words, const StatusBoard::Posting& posting) {
  if (!posting.book || std::ssize(posting.book->slots()) != posting.status.nodes_size()) {
    throw Error(ErrorKind::kTransient, "the steward is starting");
  }
  const std::string& cluster = posting.book->cluster().name();
  std::map<std::string, int> places;
  for (int i = 0; i < posting.status.nodes_size(); ++i) places[posting.status.nodes(i).name()] = i;
  std::set<int> chosen;
  for (const std::string& word : words) {
    for (const std::string& name : expand_hostlist(word)) {
      const auto found = places.contains(name) ? places.find(name) : places.find(cluster + "-" + name);
      if (found == places.end()) {
        throw Error(ErrorKind::kNotFound, fmt::format("{} has no node {}", cluster, quote(name)),
                    fmt::format("`hostler nodes {}` lists them.", cluster));
      }
      chosen.insert(found->second);
    }
  }
  std::vector<Target> targets;
  for (const int place : chosen) {
    const rpc::Node& node = posting.status.nodes(place);
    targets.push_back({&posting.book->slots().at(place),
                       &node,
                       {{node.slurm_states().begin(), node.slurm_states().end()}, node.slurm_reason()}});
  }
  return targets;
}

void require_fit(const Action& action, const Target& target) {
  const MachineSlot& slot = *target.slot;
  const auto refuse = [&](const std::string& why, const std::string& hint = {}) {
    throw Error(ErrorKind::kWrongState, slot.name + " " + why, hint);
  };
  const bool replaces = action.kind() == Action::REPLACE;
  if (replaces && slot.host != nullptr) {
    refuse("is a host of your own, which hostler cannot replace", "Drain it, mend it, and resume it.");
  }
  if (replaces && slot.role == rpc::CONTROLLER) refuse("is the controller, which is never replaced");
  if (!replaces && !slot.computes()) refuse("runs no jobs");
  if (slot.held) refuse("is leaving the cluster");
  if (slot.computes() && target.slurm.states.empty()) throw Error(ErrorKind::kTransient, "Slurm does not answer");
  if ((replaces || action.kind() == Action::REPORT_FAULTY) && !target.has_machine()) refuse("has no machine");
  if (action.kind() == Action::REPORT_FAULTY && target.slurm.has_jobs() && !action.no_drain()) {
    refuse("runs jobs, which a report ends", "Drain it and wait for them, or pass --no-drain to requeue them.");
  }
}

void require_valid(const Action& action) {
  constexpr size_t kLongestReason = 200;
  const Strings behaviors{"PERFORMANCE", "SILENT_DATA_CORRUPTION", "UNRECOVERABLE_GPU_ERROR", "CHIP_ERROR"};
  const auto refuse = [](const std::string& why) { throw Error(ErrorKind::kInvalid, why); };
  const bool ends_machine = action.kind() == Action::REPLACE || action.kind() == Action::REPORT_FAULTY;
  if (action.kind() == Action::KIND_UNSPECIFIED) refuse("kind must be DRAIN, RESUME, REPLACE or REPORT_FAULTY");
  if (action.nodes().empty()) refuse("no node is named");
  if (action.reason().size() > kLongestReason) refuse(fmt::format("a reason may have {} bytes", kLongestReason));
  if (action.no_drain() && !ends_machine) refuse("--no-drain is for replace and report-faulty");
  if (action.behavior().empty()) return;
  if (action.kind() != Action::REPORT_FAULTY) refuse("--behavior is for report-faulty");
  if (std::ranges::count(behaviors, action.behavior()) == 0) {
    refuse(fmt::format("the behavior {} is not one of {}", quote(action.behavior()), join(behaviors, ", ")));
  }
}

class Performance {
 public:
  Performance(const Action& action, std::vector<Target> targets, Loop& loop)
      : action_(action), targets_(std::move(targets)), loop_(loop) {}

  void drain() {
    // It never starts as the steward's own reasons do.
    slurm::update_nodes(names(), "DRAIN", slurm::one_line(signed_text("drained")));
    for (const Target& target : targets_) {
      tell(target, target.slurm.has_jobs() ? "takes no new jobs; those that it has go on" : "drained");
    }
    announce("drained");
  }

  void resume() {
    on_loop([](Mender& mender, const MachineSlot& slot) { mender.pardon(slot); });
    Strings handed_back;
    for (const Target& target : targets_) {
      const bool out = target.slurm.is("DRAIN") || target.slurm.is("DOWN") || target.slurm.is("FAIL");
      if (out) handed_back.push_back(target.slot->name);
      tell(target, target.node->health() == rpc::Node::UNHEALTHY ? "returns once its checks have passed"
                   : out                                         ? "resumed"
                                                                 : "was in service already");
    }
    // The steward resumes a node that has its reason, as soon as the node is fit.
    if (!handed_back.empty()) slurm::update_nodes(handed_back, "DRAIN", our_reason("it is being resumed"));
    announce("resumed");
  }

  void replace() {
    on_loop([cause = signed_text("replaced"), now = action_.no_drain()](Mender& mender, const MachineSlot& slot) {
      mender.request_replacement(slot, cause, now);
    });
    for (const Target& target : targets_) {
      tell(target, target.slurm.has_jobs() && !action_.no_drain() ? "is replaced once its jobs have ended"
                   : target.slot->dynamic                         ? "returns to the pool"
                                                                  : "is being replaced");
    }
  }

  void report(Fleet& fleet, bool to_cloud) {
    const std::string cause = signed_text("reported as faulty");
    // If the report fails, the nodes stay drained.
    slurm::update_nodes(names(), "DRAIN", slurm::one_line(cause));
    for (const Target& target : targets_) {
      if (to_cloud) fleet.report_faulty(target.slot->name, action_.behavior(), action_.reason());
      tell(target, std::string(to_cloud ? "reported to Compute Engine; " : "") +
                       (target.slot->host != nullptr ? "it stays out until you resume it"
                                                     : "its host stays out, and it is being replaced"));
    }
    on_loop([cause](Mender& mender, const MachineSlot& slot) {
      mender.condemn_host(slot, cause);
      if (slot.host == nullptr) mender.request_replacement(slot, cause, true);
    });
  }

  rpc::NodeActionReply reply() const { return reply_; }

 private:
  Strings names() const {
    Strings all;
    for (const Target& target : targets_) all.push_back(target.slot->name);
    return all;
  }

  // "drained by ada: new fans"
  std::string signed_text(const std::string& deed) const {
    const std::string reason(trim(printable(action_.reason())));
    return fmt::format("{} by {}{}", deed, action_.caller(), reason.empty() ? "" : ": " + reason);
  }

  void tell(const Target& target, const std::string& message) {
    rpc::NodeActionReply::Outcome& outcome = *reply_.add_outcomes();
    outcome.set_node(target.slot->name);
    outcome.set_message(message);
  }

  void on_loop(const std::function<void(Mender&, const MachineSlot&)>& work) { loop_.mend(names(), work); }

  void announce(const std::string& deed) {
    on_loop([text = signed_text(deed)](Mender& mender, const MachineSlot& slot) { mender.announce(slot, text); });
  }

  const Action& action_;
  std::vector<Target> targets_;
  Loop& loop_;
  rpc::NodeActionReply reply_;
};

}  // namespace

rpc::NodeActionReply act_on_nodes(const Action& action, const StatusBoard::Posting& posting, Loop& loop, Fleet& fleet) {
  require_valid(action);
  std::vector<Target> targets = find_targets({action.nodes().begin(), action.nodes().end()}, posting);
  for (const Target& target : targets) require_fit(action, target);
  Performance performance(action, std::move(targets), loop);
  if (action.kind() == Action::DRAIN) performance.drain();
  if (action.kind() == Action::RESUME) performance.resume();
  if (action.kind() == Action::REPLACE) performance.replace();
  if (action.kind() == Action::REPORT_FAULTY) performance.report(fleet, posting.book->cluster().has_cloud());
  return performance.reply();
}

rpc::FaultHistory fault_history(const rpc::FaultsRequest& request, const StatusBoard::Posting& posting, State& state) {
  constexpr int kMostListed = 1000;
  const std::vector<Target> asked = find_targets(request.node().empty() ? Strings() : Strings{request.node()}, posting);
  std::map<std::string, std::string> occupants;
  for (const MachineSlot& slot : posting.book->slots()) {
    const auto record = posting.records.find(slot.name);
    if (record == posting.records.end() || record->second.identity().empty()) continue;
    occupants[physical_host(slot, record->second)] = slot.name;
  }
  occupants.erase("");
  std::set<std::string> nodes;
  for (const Target& target : asked) nodes.insert(target.slot->name);

  rpc::FaultHistory history;
  const std::vector<rpc::Fault> faults = read_faults(state);
  std::set<std::string> hosts;
  for (const rpc::Fault& fault : faults) {
    if (!nodes.empty() && !nodes.contains(fault.node()) && !nodes.contains(occupants[fault.host()])) continue;
    hosts.insert(fault.host());
    if (history.faults_size() < kMostListed) *history.add_faults() = fault;
  }
  for (rpc::PhysicalHost& host : judge_hosts(faults, unix_seconds())) {
    host.set_node(occupants[host.name()]);
    if (hosts.contains(host.name())) *history.add_hosts() = std::move(host);
  }
  return history;
}

}  // namespace hostler::steward
