#include "base/log.h"
#include "slurm/config.h"
#include "spec/pending_storage.h"
#include "steward/host_status.h"
#include "steward/loop.h"
#include "steward/node_status.h"
#include "steward/rebuilds.h"

// One pass of the loop: what it observes, decides and posts.
namespace hostler::steward {
namespace {

bool daemon_answers(const rpc::AgentReport* report, const std::string& name) {
  if (report == nullptr) return false;
  const auto daemon = std::ranges::find(report->daemons(), name, &rpc::DaemonReport::name);
  return daemon != report->daemons().end() && daemon->answers();
}

bool only_takes_note(const HostStep& step) {
  using Kind = HostStep::Kind;
  return step.kind == Kind::kNoteSilence || step.kind == Kind::kNoteReturn || step.kind == Kind::kNoteHardware ||
         step.kind == Kind::kAdmit;
}

Presence presence_of(const rpc::Machine& machine) {
  if (machine.refused()) return Presence::kRefused;
  return machine.queued() ? Presence::kQueued : machine.running() ? Presence::kRunning : Presence::kStopped;
}

}  // namespace

Pause Loop::pause() const {
  const bool without_slurmctld = rollout_.phase() != Rollout::Phase::kSteady || parking_.stops_slurm();
  return std::max(recess_.pause(), without_slurmctld ? Pause::kSlurmctld : Pause::kNone);
}

std::string Loop::identity(const MachineSlot& slot) {
  return slot.role == rpc::CONTROLLER ? secrets_.controller_identity() : keeper_.record(slot.name).identity();
}

std::shared_ptr<const rpc::AgentReport> Loop::current_report(const MachineSlot& slot) {
  auto report = hub_.report(identity(slot));
  return report && report->orders_version() == book().version(slot, keeper_.record(slot.name), pause()) ? report
                                                                                                        : nullptr;
}

void Loop::inform_fleet() {
  if (fleets_book_ == rollout_.book()) return;
  Strings expected;
  for (const auto& [name, record] : keeper_.records()) {
    if (!record.identity().empty() && !record.asking()) expected.push_back(name);
  }
  fleet_.take_up({rollout_.book(), &book().cluster()}, expected);
  fleets_book_ = rollout_.book();
}

Loop::Observation Loop::observe() {
  Observation seen;
  awaits_listing_ = awaits_listing_ && !fleet_.has_listed();
  const std::vector<rpc::Machine> machines = fleet_.list_machines();
  places_.take_in(machines);
  for (const rpc::Machine& machine : machines) {
    seen.machines[machine.name()] = presence_of(machine);
    if (!machine.message().empty()) seen.remarks[machine.name()] = machine.message();
    if (!machine.address().empty()) seen.addresses[machine.name()] = machine.address();
  }
  for (const MachineSlot& slot : book().slots()) {
    if (slot.host == nullptr || identity(slot).empty()) continue;
    seen.machines[slot.name] = keeper_.record(slot.name).silent_since() == 0 ? Presence::kRunning : Presence::kStopped;
  }
  const auto controller = current_report(book().slots().front());
  homes_made_ |= controller && controller->phase() != rpc::AgentReport::FAILED &&
                 controller->phase() != rpc::AgentReport::PREPARING;
  if (!daemon_answers(controller.get(), "slurmctld")) return seen;
  try {
    seen.slurm = slurm::read_nodes();
  } catch (const Error& error) {
    log("{}", error.what());
  }
  return seen;
}

NodeView Loop::view(const MachineSlot& slot, const Observation& seen, const rpc::AgentReport* report) {
  NodeView node{.slot = slot,
                .record = keeper_.record(slot.name),
                .report = report,
                .slurm_suspend_seconds = slurm::slurm_suspend_seconds(book().cluster()),
                .now = unix_seconds()};
  if (const auto found = seen.machines.find(slot.name); found != seen.machines.end()) node.machine = found->second;
  if (const auto found = seen.rebuilds.find(slot.name); found != seen.rebuilds.end()) node.rebuild = found->second;
  const auto remark = seen.remarks.find(slot.name);
  node.remark = remark != seen.remarks.end() ? remark->second : keeper_.obstacle(slot.name);
  if (node.record.identity().empty()) node.scarcity = keeper_.scarcity(slot, node.now);
  node.storage_wait_time = rollout_.storage_wait_time();
  node.in_demand = seen.in_demand.contains(slot.name);
  if (seen.slurm) {
    if (const auto found = seen.slurm->find(slot.name); found != seen.slurm->end()) node.slurm = &found->second;
  }
  return node;
}

void Loop::note_restarts(const MachineSlot& slot) {
  const auto report = hub_.report(identity(slot));
  if (!report) return;
  for (const rpc::DaemonReport& daemon : report->daemons()) {
    const auto [known, is_new] = restarts_[slot.name].try_emplace(daemon.name(), daemon.restarts());
    if (std::exchange(known->second, daemon.restarts()) < daemon.restarts()) {
      keeper_.gather_event(make_event(
          slot.name, fmt::format("{} {}; its agent starts it again", daemon.name(), daemon.last_exit()), true));
    }
  }
}

void Loop::assign_orders() {
  places_.take_up(rollout_.book());
  if (awaits_storage(book().cluster())) return;
  for (const MachineSlot& slot : book().slots()) {
    const rpc::MachineRecord& record = keeper_.record(slot.name);
    // Start-up scripts may use the homes, which the controller makes. A machine of another shape is about to go.
    const bool waits = !homes_made_ || rollout_.phase() == Rollout::Phase::kStoppingController ||
                       !same_shape(record.revision(), book().revision(slot));
    if (identity(slot).empty() || (slot.role != rpc::CONTROLLER && waits)) continue;
    hub_.assign(identity(slot), book().version(slot, record, pause()),
                [book = rollout_.book(), &slot, record, pause = pause()] { return book->orders(slot, record, pause); });
  }
}

bool Loop::advance_rollout(const Observation& seen) {
  const bool nodes_reported = std::ranges::all_of(book().slots(), [this](const MachineSlot& slot) {
    const rpc::MachineRecord& record = keeper_.record(slot.name);
    if (rollout_.phase() == Rollout::Phase::kSteady || !record.admitted() || current_report(slot)) return true;
    return slot.host != nullptr && (record.silent_since() != 0 || hub_.leaves_orders(identity(slot)));
  });
  return rollout_.advance({current_report(book().slots().front()).get(), seen.slurm_or_null(), nodes_reported});
}

bool Loop::controller_runners_pending() {
  const MachineSlot& controller = book().slots().front();
  if (controller.group->runners().empty()) return false;
  const auto report = current_report(controller);
  // Runners that failed in an update must not keep a running cluster from healing.
  return !report || report->phase() == rpc::AgentReport::RUNNING_SCRIPT ||
         (report->phase() == rpc::AgentReport::FAILED && !daemon_answers(report.get(), "slurmctld"));
}

bool Loop::gather_host_step(const NodeView& node, bool held_by_repair) {
  const HostView host{node, hub_.contact(identity(node.slot))};
  const auto step = next_step(host);
  if (step && (!held_by_repair || only_takes_note(*step))) hosts_.gather(*step, host, book());
  return needs_close_watch(host);
}

bool Loop::gather_node_steps(const Observation& seen) {
  // The other machines' runners may need what the controller's put on shared storage.
  const bool may_create = !controller_runners_pending() && !awaits_listing_;
  bool soon = false;
  std::set<std::string> strays;
  for (const auto& [name, presence] : seen.machines) strays.insert(name);
  for (const auto& [name, record] : keeper_.records()) {
    if (!record.identity().empty() || record.expired()) strays.insert(name);
  }
  for (const MachineSlot& slot : book().slots()) {
    strays.erase(slot.name);
    note_restarts(slot);
    if (keeper_.busy(slot.name)) continue;
    const auto report = current_report(slot);
    const NodeView node = view(slot, seen, report.get());
    const bool held_by_repair = mender_.attend(node, book());
    if (slot.host != nullptr) soon |= gather_host_step(node, held_by_repair);
    if (slot.host != nullptr || slot.role == rpc::CONTROLLER || keeper_.busy(slot.name)) continue;
    keeper_.attend(node);
    if (held_by_repair) continue;
    if (report) renewals_.attend(slot, *report, book().cluster());
    soon |= needs_close_watch(node);
    const auto step = next_step(node);
    if (step && (step->kind != NodeStep::Kind::kCreate || may_create)) keeper_.gather(*step, node, book());
  }
  for (const std::string& name : strays) {
    if (!keeper_.busy(name)) keeper_.gather_delete(name, "it is not in the cluster file");
  }
  return soon;
}

bool Loop::pass() {
  take_up_cluster();
  if (!rollout_.book()) return false;
  keeper_.collect(book());
  run_errands();
  recess_.advance(current_report(book().slots().front()).get());
  assign_orders();
  inform_fleet();
  Observation seen = observe();
  if (parking_.take_up()) return pass_while_parking(std::move(seen));
  if (advance_rollout(seen)) {
    // What Slurm said was about the orders before.
    seen.slurm.reset();
    doorbell_.ring();
  }
  if (seen.slurm) places_.tell_slurm(*seen.slurm);
  hosts_.take_enrolments(book());
  seen.rebuilds = plan_rebuilds(book(), keeper_.records(), seen.slurm_or_null(), rollout_.no_drain());
  if (seen.slurm && std::ranges::any_of(keeper_.records(), [](const auto& entry) { return entry.second.expired(); })) {
    seen.in_demand =
        nodes_in_demand(book().cluster(), book().slots(), keeper_.records(), *seen.slurm, keeper_.jobs().queue());
  }
  inform_fleet();
  mender_.begin_pass(book());
  const bool soon = gather_node_steps(seen);
  mender_.commit();
  keeper_.commit();
  if (const auto report = current_report(book().slots().front()); report && seen.slurm) {
    roll_call_.advance(*report, *seen.slurm);
  } else {
    roll_call_.note_absence();
  }
  keeper_.jobs().advance(seen.slurm.has_value());
  assign_orders();
  post(seen);
  return soon;
}

bool Loop::pass_while_parking(Observation seen) {
  Parking::View view{book(), seen.slurm.has_value(), current_report(book().slots().front()) != nullptr};
  for (const auto& [name, presence] : seen.machines) view.machines.push_back(name);
  const bool stopped_slurm = parking_.stops_slurm();
  const std::string awaited = parking_.advance(view);
  keeper_.commit();
  assign_orders();
  // Slurm is not ready for anyone else.
  seen.slurm.reset();
  post(seen, awaited);
  return stopped_slurm != parking_.stops_slurm();
}

void Loop::post(const Observation& seen, const std::optional<std::string>& parking) {
  Strings running;
  for (const auto& [name, presence] : seen.machines) {
    if (presence == Presence::kRunning) running.push_back(name);
  }
  accountant_.observe({rollout_.book(), &book().cluster()}, seen.slurm.has_value(), running);

  rpc::ClusterStatus status;
  if (parking) status.set_parking(*parking);
  status.set_generation(book().cluster().generation());
  status.set_slurm_release(book().installation().version);
  status.set_problem(rollout_.problem());
  if (const int64_t until = rollout_.waits_until(); until != 0) status.mutable_update_waits_until()->set_seconds(until);
  status.set_slurm_ready(accountant_.report(status) && seen.slurm);
  status.set_ssh_host_key(secrets_.ssh_host_public_key());
  for (const MachineSlot& slot : book().slots()) {
    const auto report = current_report(slot);
    rpc::Node& node = *status.add_nodes();
    const NodeView facts = view(slot, seen, report.get());
    node = slot.host != nullptr ? describe_host({facts}, book().cluster()) : describe_node(facts);
    mender_.describe(facts, node);
    add_place(slot, facts.record, node);
    if (const auto last = hub_.report(identity(slot))) node.set_ssh_host_key(last->ssh_host_key());
    if (const auto chosen = seen.addresses.find(slot.name); chosen != seen.addresses.end()) {
      node.set_address(chosen->second);
    } else if (node.state() != rpc::Node::UNPROVISIONED && !node.awaits_capacity() && !slot.group->has_cloud()) {
      node.set_address(book().address(slot.name));
    }
  }
  Records records = keeper_.records();
  records[book().slots().front().name].set_identity(secrets_.controller_identity());
  board_.post(std::move(status), std::move(records), rollout_.book());
}

}  // namespace hostler::steward
