#include "steward/health/repair_plan.h"

#include <fmt/core.h>

#include <array>

#include "base/health_checks.h"
#include "base/time.h"
#include "slurm/config.h"
#include "steward/health/health_orders.h"

namespace hostler::steward {
namespace {

using rpc::Repair;
using Step = RepairStep;

// A server that restarts stalls every node's mounts, and their jobs go on once it is back.
constexpr int kPatienceWithMounts = 300;
// Slurm's KillWait and UnkillableStepTimeout.
constexpr int kTimeToEndJobs = 90;
constexpr int kTimeToRestart = 60;

// Slurm has set it down, and requeued its jobs, after SlurmdTimeout without an answer.
bool is_unresponsive(const NodeView& node) {
  return node.slot.host == nullptr && node.record.joined() && node.slurm != nullptr && node.slurm->is("DOWN") &&
         node.slurm->is("NOT_RESPONDING") && node.slurm->reason == "Not responding" && health_of(node.slot).cordon();
}

// Whether its checks have run since the last thing was tried.
bool has_verdict(const NodeView& node) {
  const Repair& repair = node.record.repair();
  if (node.report == nullptr || (node.slot.group->has_health() && !node.report->has_health())) return false;
  return !repair.under_way() || repair.stage() != Repair::REBOOTED || node.report->boot_id() != repair.boot_id();
}

const rpc::CheckResult* failed_check(const NodeView& node) {
  return has_verdict(node) ? checks::first_failure(node.report->health()) : nullptr;
}

bool is_same_machine(const NodeView& node) {
  const Repair& repair = node.record.repair();
  return repair.stage() != Repair::REPLACED && node.record.create_time() <= repair.stage_time();
}

std::optional<Ailment> ailment_of(const RepairView& view) {
  const NodeView& node = view.node;
  const Repair& repair = node.record.repair();
  if (repair.requested()) return Ailment{repair.check(), repair.message()};
  if (const rpc::CheckResult* failure = failed_check(node)) return Ailment{failure->name(), checks::describe(*failure)};
  if (is_unresponsive(node)) return Ailment{checks::kUnresponsive, "Slurm has stopped hearing from it"};
  if (!has_verdict(node) && node.record.has_repair() && is_same_machine(node)) {
    return Ailment{repair.check(), repair.message()};
  }
  if (!view.bad_host.empty() && node.slot.computes()) return Ailment{checks::kBadHost, view.bad_host};
  return std::nullopt;
}

bool is_overdue(const NodeView& node) {
  const Repair& repair = node.record.repair();
  const int limit = repair.stage() == Repair::RESTARTED ? kTimeToRestart + health_of(node.slot).timeout_seconds()
                                                        : slurm::boot_limit_seconds(*node.slot.group);
  return node.now > repair.stage_time() + limit;
}

std::string under_way_text(const Repair& repair) {
  return repair.stage() == Repair::RESTARTED  ? "restarting its slurmd"
         : repair.stage() == Repair::REBOOTED ? "rebooting it"
                                              : "replacing its machine";
}

// Slurm's own reasons for what a failed check brings about are not a person's. In 24.11, the one for a GPU too few
// replaces any other when slurmd registers.
bool is_drained_by_a_person(const slurm::NodeState& slurm) {
  constexpr std::array<std::string_view, 9> kOpenings{kOurReason,
                                                      "Not responding",
                                                      "Prolog error",
                                                      "Epilog error",
                                                      "Job env setup error",
                                                      "Kill task failed",
                                                      "Duplicate jobid",
                                                      "batch job complete failure",
                                                      "gres/"};
  return (slurm.is("DRAIN") || slurm.is("DOWN") || slurm.is("FAIL")) && !slurm.reason.empty() &&
         std::ranges::none_of(kOpenings, [&](std::string_view opening) { return slurm.reason.starts_with(opening); });
}

RepairPlan without_machine(const NodeView& node) {
  const Repair& repair = node.record.repair();
  if (!node.record.has_repair()) return {};
  const bool gone = node.record.identity().empty();
  if (gone && (node.slot.dynamic || repair.requested() || node.record.expired())) return {Step::kForget};
  // One that waits for a machine must not use up the ration.
  const bool stalled = !node.record.failure().empty() || node.scarcity || node.machine == Presence::kQueued;
  return {repair.under_way() && (stalled || is_overdue(node)) ? Step::kSettle : Step::kNone};
}

RepairPlan while_well(const NodeView& node) {
  const Repair& repair = node.record.repair();
  if (!node.record.has_repair()) return {};
  if (!is_same_machine(node)) return {node.record.joined() && has_verdict(node) ? Step::kMended : Step::kNone};
  const bool starting = repair.under_way() && node.record.joined() && node.report->phase() != rpc::AgentReport::READY;
  if (starting && !is_overdue(node)) return {.holds = true, .activity = under_way_text(repair)};
  // Only Slurm can tell that it answers again.
  if (repair.check() == checks::kUnresponsive && node.slurm == nullptr) return {};
  return {Step::kMended, true};
}

class Treatment {
 public:
  Treatment(const RepairView& view, Ailment ailment)
      : view_(view), node_(view.node), repair_(view.node.record.repair()), ailment_(std::move(ailment)) {}

  RepairPlan plan() const {
    const bool acts =
        repair_.requested() || (node_.slot.computes() && (health_.cordon() || ailment_.check == checks::kBadHost));
    if (!acts) return {is_news() ? Step::kNote : Step::kNone, false, ailment_};
    if (repair_.under_way()) {
      const bool has_failed = failed_check(node_) != nullptr || ailment_.check == checks::kBadHost;
      return hold(has_failed || is_overdue(node_) ? Step::kSettle : Step::kNone, under_way_text(repair_));
    }
    if (is_news()) return hold(Step::kNote, "draining it");
    if (node_.slot.dynamic && !node_.record.joined() && !repair_.requested())
      return hold(Step::kGiveUp, "giving it up");
    if (!node_.slot.computes()) return hold(Step::kReplace, "replacing its machine");
    if (node_.slurm == nullptr) return hold(Step::kNone, "waiting for Slurm");
    if (is_drained_by_a_person(*node_.slurm) && !repair_.requested()) {
      return {Step::kNone, !node_.record.joined(), ailment_, "an administrator has drained it, so it is left alone"};
    }
    return clear_of_jobs(*node_.slurm).value_or(next_remedy());
  }

 private:
  RepairPlan hold(Step step, std::string activity) const { return {step, true, ailment_, std::move(activity)}; }
  bool is_news() const { return !node_.record.has_repair() || repair_.check() != ailment_.check; }

  std::optional<RepairPlan> clear_of_jobs(const slurm::NodeState& slurm) const {
    // Under Slurm's own reason it returns the moment that it answers.
    if (ailment_.check == checks::kUnresponsive) return std::nullopt;
    if (!slurm.is("DRAIN") || slurm.reason != one_line_reason(ailment_.message))
      return hold(Step::kDrain, "draining it");
    if (ailment_.check == checks::kMounts && node_.now < repair_.since() + kPatienceWithMounts) {
      return hold(Step::kNone, "waiting for the server; its jobs go on");
    }
    const bool harms_jobs = repair_.requested() ? repair_.now() : ends_jobs(ailment_.check);
    const bool runs_jobs = slurm.is("ALLOCATED") || slurm.is("MIXED");
    const bool waited = repair_.evicted() && node_.now > repair_.stage_time() + kTimeToEndJobs;
    // Slurm may not have answered the last time.
    if (harms_jobs && (!repair_.evicted() || (waited && runs_jobs))) return hold(Step::kEvict, "requeueing its jobs");
    if (!slurm.has_jobs() || repair_.now()) return std::nullopt;
    const bool stuck = waited && slurm.is("COMPLETING") && !runs_jobs;
    return hold(stuck && !slurm.is("DOWN") ? Step::kSetDown : Step::kNone, "waiting for its jobs to end");
  }

  RepairPlan next_remedy() const {
    if (repair_.requested()) return hold(Step::kReplace, "replacing its machine");
    // The update may be the cure.
    if (node_.rebuild == Rebuild::kWhenIdle) return {Step::kNone, false, ailment_, "an update rebuilds it"};
    const bool may_recover = view_.bad_host.empty() && repair_.stage() < Repair::REBOOTED;
    // The controller and login nodes have users of their own.
    const bool may_reboot = health_.reboot() && node_.slot.role == rpc::COMPUTE;
    const Step step = may_recover && repair_.stage() < Repair::RESTARTED              ? Step::kRestart
                      : may_recover && may_reboot                                     ? Step::kReboot
                      : health_.recreate() && ailment_.check != checks::kUnresponsive ? Step::kReplace
                                                                                      : Step::kNone;
    if (step == Step::kNone) return hold(step, "nothing more can be done to it");
    if (step == Step::kReplace && node_.now < view_.replace_time) {
      return hold(Step::kNone,
                  fmt::format("replacements have failed too, so the next is at {}", format_time(view_.replace_time)));
    }
    return view_.has_turn ? hold(step, "mending it") : hold(Step::kNone, "waiting for its turn to be mended");
  }

  const RepairView& view_;
  const NodeView& node_;
  const Repair& repair_;
  const resolved::Health& health_ = health_of(node_.slot);
  Ailment ailment_;
};

}  // namespace

bool has_settled_machine(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  const bool has_identity = !record.identity().empty() || node.slot.role == rpc::CONTROLLER;
  const bool leaves = node.slot.held || node.rebuild == Rebuild::kNow ||
                      (node.slurm != nullptr && (node.slurm->off() || node.slurm->is("POWER_DOWN"))) ||
                      (node.report != nullptr && node.report->preempted());
  return has_identity && node.machine == Presence::kRunning && !record.asking() && record.failure().empty() &&
         record.hardware_change().empty() && !leaves;
}

RepairPlan plan_repair(const RepairView& view) {
  if (!has_settled_machine(view.node)) return without_machine(view.node);
  std::optional<Ailment> ailment = ailment_of(view);
  return ailment ? Treatment(view, std::move(*ailment)).plan() : while_well(view.node);
}

// A job that has filled a disk would only fill the next node's.
bool ends_jobs(const std::string& check) { return check != checks::kBadHost && check != checks::kDisk; }

int repair_ration(int nodes) { return std::max(1, nodes / 5); }

int replacement_pause_seconds(int failures) {
  constexpr int kLongest = 3600;
  return failures == 0 ? 0 : std::min(kLongest, 30 << std::min(failures - 1, 7));
}

}  // namespace hostler::steward
