#include "steward/health/mender.h"

#include <fmt/core.h>

#include "base/health_checks.h"
#include "base/json.h"
#include "steward/health/health_orders.h"

namespace hostler::steward {
namespace {

using rpc::Repair;

const resolved::MachineGroup& set_of(const MachineSlot& slot) {
  return slot.computes() ? *slot.node_set() : *slot.group;
}

// A server's outage, a disk that users filled and a host's own record say nothing new of its hardware.
bool blames_host(const std::string& check) {
  return check != checks::kMounts && check != checks::kDisk && check != checks::kBadHost;
}

}  // namespace

std::string physical_host(const MachineSlot& slot, const rpc::MachineRecord& record) {
  return slot.host != nullptr ? slot.name : record.place().host();
}

void Mender::begin_pass(const OrderBook& book) {
  rations_ = Rations(book.slots(), keeper_.records(), forgiven_);
  keeper_.avoid_hosts(faults_.hosts_to_avoid(unix_seconds()));
}

RepairPlan Mender::plan(const NodeView& node) const {
  return plan_repair({.node = node,
                      .bad_host = faults_.objection(physical_host(node.slot, node.record), node.now),
                      .has_turn = rations_.has_turn(node.slot),
                      .replace_time = rations_.replace_time(node.slot, node.record.repair())});
}

bool Mender::attend(const NodeView& node, const OrderBook& book) {
  note_loss(node);
  follow_stopped_jobs(node);
  const bool unreported = awaits_report(node);
  const RepairPlan next = plan(node);
  perform(next, node, book);
  return unreported || next.holds || hold_pool(node, book);
}

// The check before a job drains its node itself, and the agent may be in a slow round of its own, or away.
bool Mender::awaits_report(const NodeView& node) {
  constexpr int kTimeToReport = 30;
  if (node.slurm == nullptr || !node.slurm->reason.starts_with(our_reason(checks::kFailureOpening))) {
    if (node.slurm != nullptr) drained_since_.erase(node.slot.name);
    return false;
  }
  int64_t& since = drained_since_.try_emplace(node.slot.name, node.now).first->second;
  if (node.record.has_repair() || !node.record.joined()) since = 0;
  return has_settled_machine(node) && node.now < since + health_of(node.slot).timeout_seconds() + kTimeToReport;
}

void Mender::log_fault(const MachineSlot& slot, const Ailment& ailment, bool blames_host, const Strings& jobs) {
  rpc::Fault fault;
  *fault.mutable_time() = timestamp_now();
  fault.set_node(slot.name);
  fault.set_host(physical_host(slot, keeper_.record(slot.name)));
  fault.set_kind(ailment.check);
  fault.set_message(ailment.message);
  fault.set_blames_host(blames_host && slot.computes());
  fault.mutable_jobs()->Assign(jobs.begin(), jobs.end());
  const resolved::MachineGroup& set = set_of(slot);
  keeper_.counters().count_fault(set.id(), ailment.check);
  faults_.gather(std::move(fault), set.id(), rations_.machines(slot));
}

void Mender::note_loss(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  if (node.slot.host != nullptr || !record.joined() || (node.slurm != nullptr && node.slurm->off())) return;
  const std::optional<std::string> cause = cause_of_end(node);
  if (!cause || *cause == kExpired || std::exchange(lost_[node.slot.name], record.identity()) == record.identity())
    return;
  const char* kind = *cause == kPreempted    ? checks::kPreempted
                     : *cause == kMaintained ? checks::kMaintenance
                                             : checks::kLost;
  Strings jobs = node.slurm != nullptr ? keeper_.jobs().jobs_on(node.slot.name) : Strings();
  if (node.report != nullptr) {
    std::ranges::copy_if(node.report->requeued_jobs(), std::back_inserter(jobs),
                         [&](const std::string& job) { return std::ranges::count(jobs, job) == 0; });
  }
  // One that is gone altogether was deleted by someone, or went with the whole local cluster.
  log_fault(node.slot, {kind, *cause}, kind == checks::kLost && node.machine == Presence::kStopped, jobs);
}

void Mender::follow_stopped_jobs(const NodeView& node) {
  if (node.report == nullptr || !node.report->has_health()) return;
  const auto& jobs = node.report->health().stopped_jobs();
  if (jobs.empty()) {
    stopped_jobs_.erase(node.slot.name);
    return;
  }
  const std::string list = join(jobs, ", ");
  if (std::exchange(stopped_jobs_[node.slot.name], list) == list) return;
  for (const std::string& job : jobs) keeper_.jobs().follow(job);
  keeper_.gather_event(make_event(node.slot.name, "turned away job " + list + " before it started", true));
}

bool Mender::hold_pool(const NodeView& node, const OrderBook& book) {
  if (!node.slot.dynamic || !node.record.identity().empty() || !node.record.failure().empty()) return false;
  if (node.slurm == nullptr || node.now >= rations_.pool_time(node.slot)) return false;
  const std::string reason = our_reason("new machines of its node set fail their checks; the next is made after " +
                                        format_time(rations_.pool_time(node.slot)));
  const bool is_out = node.slurm->is("DOWN") || node.slurm->is("DRAIN") || node.slurm->is("POWERING_DOWN");
  const bool has_old_reason =
      node.slurm->is("POWERED_DOWN") && node.slurm->reason.starts_with(kOurReason) && node.slurm->reason != reason;
  if (!is_out || has_old_reason) {
    keeper_.gather({NodeStep::Kind::kSetState, reason, "DOWN"}, node, book);
    return true;
  }
  return node.slurm->is("POWERED_DOWN");
}

void Mender::note(const NodeView& node, const Ailment& ailment) {
  const std::string& name = node.slot.name;
  Repair& repair = *keeper_.change(name).mutable_repair();
  const bool is_first = repair.stage() == Repair::STAGE_UNSPECIFIED;
  if (is_first) {
    repair.set_stage(Repair::DRAINED);
    repair.set_since(node.now);
    repair.set_stage_time(node.now);
  }
  repair.set_check(ailment.check);
  repair.set_message(ailment.message);
  keeper_.gather_event(make_event(name, ailment.message, true));

  Strings jobs;
  const bool interrupts = health_of(node.slot).cordon() && ends_jobs(ailment.check);
  if (interrupts && node.slurm != nullptr && node.slurm->has_jobs()) jobs = keeper_.jobs().jobs_on(name);
  if (node.report != nullptr) {
    std::ranges::copy_if(node.report->health().stopped_jobs(), std::back_inserter(jobs),
                         [&](const std::string& job) { return std::ranges::count(jobs, job) == 0; });
  }
  // One illness counts once against a machine's host, however many checks it fails in turn.
  const bool is_new_machine = is_first || repair.stage() == Repair::REPLACED;
  log_fault(node.slot, ailment, is_new_machine && health_of(node.slot).cordon() && blames_host(ailment.check), jobs);
}

void Mender::settle(const NodeView& node, const std::optional<Ailment>& ailment) {
  Repair& repair = *keeper_.change(node.slot.name).mutable_repair();
  repair.set_under_way(false);
  if (repair.stage() != Repair::REPLACED || !ailment) return;
  repair.set_failed_replacements(repair.failed_replacements() + 1);
  repair.set_failure_time(node.now);
  note(node, *ailment);
}

void Mender::begin_remedy(const NodeView& node, Repair::Stage stage, const char* action) {
  rpc::MachineRecord& record = keeper_.change(node.slot.name);
  Repair& repair = *record.mutable_repair();
  repair.set_stage(stage);
  repair.set_stage_time(node.now);
  repair.set_under_way(true);
  rations_.take_turn(node.slot);
  keeper_.counters().count_repair(set_of(node.slot).id(), action);
  if (stage == Repair::REPLACED) {
    if (!repair.requested() || !repair.host().empty()) repair.set_host(physical_host(node.slot, record));
    repair.clear_requested();
    repair.clear_now();
    repair.clear_evicted();
    return keeper_.gather_delete(node.slot.name, "a repair replaces it");
  }
  record.set_restarts(record.restarts() + 1);
  keeper_.gather_event(make_event(node.slot.name, fmt::format("a repair {}s it", action)));
  if (stage != Repair::REBOOTED) return;
  repair.set_boot_id(keeper_.boot_id(node.slot.name));
  // A host's agent does it.
  if (node.slot.host == nullptr) keeper_.gather_reboot(node.slot.name);
}

void Mender::perform(const RepairPlan& plan, const NodeView& node, const OrderBook& book) {
  const std::string& name = node.slot.name;
  switch (plan.step) {
    case RepairStep::kNone:
      return;
    case RepairStep::kNote:
      return note(node, *plan.ailment);
    case RepairStep::kDrain:
    case RepairStep::kSetDown:
      return keeper_.gather({NodeStep::Kind::kSetState, one_line_reason(plan.ailment->message),
                             plan.step == RepairStep::kDrain ? "DRAIN" : "DOWN"},
                            node, book);
    case RepairStep::kEvict:
      keeper_.change(name).mutable_repair()->set_evicted(true);
      keeper_.change(name).mutable_repair()->set_stage_time(node.now);
      return keeper_.gather_eviction(name);
    case RepairStep::kRestart:
      return begin_remedy(node, Repair::RESTARTED, "restart");
    case RepairStep::kReboot:
      return begin_remedy(node, Repair::REBOOTED, "reboot");
    case RepairStep::kReplace:
      return begin_remedy(node, Repair::REPLACED, "replace");
    case RepairStep::kSettle:
      return settle(node, plan.ailment);
    case RepairStep::kGiveUp:
      return keeper_.gather({NodeStep::Kind::kFail, plan.ailment->message}, node, book);
    case RepairStep::kMended:
      keeper_.gather_event(
          make_event(name, "is well again after " + format_duration(node.now - node.record.repair().since())));
      // The wait for it to come up is counted from here.
      if (!node.record.joined()) keeper_.change(name).set_retry_time(node.now);
      return keeper_.change(name).clear_repair();
    case RepairStep::kForget:
      return keeper_.change(name).clear_repair();
  }
}

void Mender::describe(const NodeView& node, rpc::Node& status) const {
  if (node.slot.computes()) {
    status.set_cpus(node.slot.shape().cpus());
    status.set_gpus(node.slot.shape().gpu_count());
    status.set_allocated_cpus(node.slurm != nullptr ? static_cast<int>(node.slurm->allocated_cpus) : 0);
    status.set_allocated_gpus(node.slurm != nullptr ? static_cast<int>(node.slurm->allocated_gpus) : 0);
  }
  const bool checked = node.report != nullptr && node.report->has_health();
  bool blind = false;
  if (checked) {
    const rpc::HealthReport& health = node.report->health();
    if (health.has_gpu_use()) status.set_gpu_use(health.gpu_use());
    for (const rpc::CheckResult& result : health.results()) {
      if (result.outcome() != rpc::CheckResult::PASSED) *status.add_checks() = result;
      blind |= result.outcome() == rpc::CheckResult::NOT_RUN && result.name() == checks::kGpuCount;
    }
  }
  const Repair& repair = node.record.repair();
  const RepairPlan now = plan(node);
  const bool ill = (now.ailment || node.record.has_repair()) && repair.check() != checks::kRequested;
  if (ill || status.state() == rpc::Node::FAILED || !node.record.hardware_change().empty()) {
    status.set_health(rpc::Node::UNHEALTHY);
  } else if (checked) {
    const bool has_record = faults_.faults_of(physical_host(node.slot, node.record), node.now) > 0;
    status.set_health(blind || has_record ? rpc::Node::SUSPECT : rpc::Node::HEALTHY);
  }

  const bool is_replaced = repair.under_way() && repair.stage() == Repair::REPLACED && !node.record.joined();
  if (now.activity.empty() && !is_replaced) {
    if (now.ailment && status.state_message().empty()) status.set_state_message(now.ailment->message);
    return;
  }
  status.set_state_message(fmt::format("{}; {}", now.ailment ? now.ailment->message : repair.message(),
                                       now.activity.empty() ? "replacing its machine" : now.activity));
  status.set_outdated(false);
  // One that is also the controller or takes logins goes on with that.
  if (node.slot.host != nullptr && node.slot.role != rpc::COMPUTE) return;
  status.set_state(node.record.joined() || is_replaced ? rpc::Node::REPAIRING : rpc::Node::FAILED);
}

void Mender::request_replacement(const MachineSlot& slot, const std::string& cause, bool now) {
  Repair& repair = *keeper_.change(slot.name).mutable_repair();
  const bool was_ill = repair.stage() != Repair::STAGE_UNSPECIFIED && repair.check() != checks::kRequested;
  repair.Clear();
  if (was_ill) repair.set_host(physical_host(slot, keeper_.record(slot.name)));
  repair.set_stage(Repair::DRAINED);
  repair.set_since(unix_seconds());
  repair.set_stage_time(repair.since());
  repair.set_check(checks::kRequested);
  repair.set_message(cause);
  repair.set_requested(true);
  repair.set_now(now);
  keeper_.gather_event(make_event(slot.name, cause));
}

void Mender::condemn_host(const MachineSlot& slot, const std::string& cause) {
  log_fault(slot, {checks::kReported, cause}, true, keeper_.jobs().jobs_on(slot.name));
}

void Mender::pardon(const MachineSlot& slot) {
  rpc::MachineRecord& record = keeper_.change(slot.name);
  faults_.forgive(physical_host(slot, record));
  record.set_resume_time(std::max(unix_seconds(), record.resume_time() + 1));
  if (!record.failure().empty()) record.clear_retry_time();
  if (!record.has_repair() || record.repair().under_way()) return;
  // It stays out until its checks have passed, and if they fail its repair begins anew.
  Repair& repair = *record.mutable_repair();
  repair.set_stage(Repair::DRAINED);
  repair.set_stage_time(unix_seconds());
  repair.clear_requested();
  repair.clear_now();
  repair.clear_failed_replacements();
}

}  // namespace hostler::steward
