#include "steward/node_keeper.h"

#include "base/health_checks.h"
#include "base/log.h"

namespace hostler::steward {
namespace {

constexpr int kMostConsoles = 10;

// After a failed start the next node would likely fail too, unless it was a check that failed.
bool spares_jobs_their_rest(const NodeView& node) {
  const std::string& failure = node.record.failure();
  return (node.slurm->has_jobs() || node.record.joined()) &&
         (failure.empty() || failure.starts_with(checks::kFailureOpening));
}

}  // namespace

std::string NodeKeeper::as_reason(const std::string& cause, const std::string& output) {
  const std::string last(trim(last_lines(trim(output), 1)));
  return slurm::one_line(last.empty() ? cause : cause + ": " + last);
}

NodeKeeper::NodeKeeper(State& state, const rpc::Secrets& secrets, Fleet& fleet, AgentHub& hub, Doorbell& loop)
    : state_(state),
      credentials_(secrets),
      fleet_(fleet),
      hub_(hub),
      loop_(loop),
      records_(state.records()),
      // A batch's worker only waits.
      workers_(fleet.batch_size() > 1 ? 32 : std::max(6U, std::thread::hardware_concurrency())) {
  for (const auto& [name, record] : records_) {
    if (!record.identity().empty()) hub_.admit(record.identity());
  }
}

const rpc::MachineRecord& NodeKeeper::record(const std::string& name) {
  const auto found = records_.find(name);
  return found == records_.end() ? rpc::MachineRecord::default_instance() : found->second;
}

rpc::MachineRecord& NodeKeeper::change(const std::string& name) {
  changed_.insert(name);
  records_[name].set_name(name);
  return records_[name];
}

std::string NodeKeeper::obstacle(const std::string& name) {
  const auto fault = passing_faults_.find(name);
  if (fault != passing_faults_.end()) return fault->second;
  return record(name).lacks_credentials() ? courier_.obstacle(name) : "";
}

std::string NodeKeeper::boot_id(const std::string& name) {
  const auto report = hub_.report(record(name).identity());
  return report ? report->boot_id() : "";
}

void NodeKeeper::collect(const OrderBook& book) {
  std::vector<Finished> finished;
  {
    const std::scoped_lock lock(mutex_);
    finished.swap(finished_);
  }
  // Refusals come first, so that what a short request did bring ends no shortage.
  std::ranges::stable_partition(finished, [](const Finished& one) { return one.error.has_value(); });
  for (const Finished& one : finished) take_in(one, book);
  for (const Courier::Outcome& outcome : courier_.collect()) {
    if (record(outcome.name).identity() != outcome.identity) continue;
    if (outcome.failure) {
      fail(outcome.name, outcome.failure->what(), "");
    } else {
      change(outcome.name).clear_lacks_credentials();
    }
  }
  market_.forget_machines();
  for (const MachineSlot& slot : book.slots()) {
    // A machine that is being deleted still counts.
    const rpc::MachineRecord& known = record(slot.name);
    if (known.has_offer() && (!known.identity().empty() || busy(slot.name))) {
      market_.count_machine(slot.group->id(), known.offer());
    }
  }
}

void NodeKeeper::attend(const NodeView& node) {
  const rpc::MachineRecord& record = node.record;
  if (node.scarcity && record.identity().empty()) market_.note_paused(node.slot.name);
  if (node.report != nullptr && node.report->preempted() && preempted_.insert(node.slot.name).second) {
    const auto& jobs = node.report->requeued_jobs();
    for (const std::string& job : jobs) jobs_.follow(job);
    gather_event(make_event(
        node.slot.name, "is being preempted" + (jobs.empty() ? "" : "; signalled and requeued job " + join(jobs, ", ")),
        true));
  }
  if (record.lacks_credentials() && !record.asking() && record.failure().empty() &&
      node.machine == Presence::kRunning) {
    courier_.visit(node.slot.name, record.identity(), node.now - record.start_time());
  }
}

void NodeKeeper::gather(const NodeStep& step, const NodeView& node, const OrderBook& book) {
  const std::string& name = node.slot.name;
  switch (step.kind) {
    case NodeStep::Kind::kCreate:
      return gather_create(node, book);
    case NodeStep::Kind::kDelete:
      return gather_delete(name, step.reason);
    case NodeStep::Kind::kAdmit:
      if (node.slot.group->has_cloud()) readdressed_.push_back(name);
      return change(name).set_admitted(true);
    case NodeStep::Kind::kNoteResume:
      change(name).set_resumed(true);
      return change(name).set_create_time(node.now);
    case NodeStep::Kind::kJoin:
      counters_.count_boot(node.slot.group->id(), node.record, node.now);
      jobs_.note_in_service(name);
      change(name).set_joined(true);
      change(name).clear_failures();
      change(name).clear_last_failure();
      change(name).clear_failure_output();
      return gather_event(make_event(name, "in service"));
    case NodeStep::Kind::kFail:
      if (node.report != nullptr) return fail(name, step.reason, node.report->output());
      return fail(name, step.reason, ++consoles_read_ <= kMostConsoles ? fleet_.read_console(name) : "");
    case NodeStep::Kind::kRetry:
      change(name).clear_failure();
      return gather_event(make_event(name, node.slot.dynamic ? "back in the pool" : "trying again"));
    case NodeStep::Kind::kSetState:
      if (step.slurm_state == "DOWN" && spares_jobs_their_rest(node)) going_down_.insert(name);
      return slurm_updates_[{step.slurm_state, step.reason}].push_back(name);
    case NodeStep::Kind::kArrive:
      return arrive(name, node.slot.group->id());
    case NodeStep::Kind::kRefuse:
      counters_.count_provider_error(node.slot.group->id(), ErrorKind::kNoCapacity);
      return refuse(name, node.slot.group->id(), Error(ErrorKind::kFailed, step.reason));
    case NodeStep::Kind::kExpire:
      gather_delete(name, step.reason);
      return change(name).set_expired(true);
    case NodeStep::Kind::kRenew:
      change(name).clear_expired();
      return gather_event(make_event(name, "is bought again: " + step.reason));
  }
}

void NodeKeeper::disown(const std::string& name) {
  rpc::MachineRecord& record = change(name);
  hub_.revoke(record.identity());
  courier_.forget(name);
  preempted_.erase(name);
  record.clear_identity();
  record.clear_admitted();
  record.clear_joined();
  record.clear_resumed();
  record.clear_asking();
  record.clear_start_time();
  record.clear_fallback();
  record.clear_expired();
  record.clear_lacks_credentials();
}

void NodeKeeper::gather_delete(const std::string& name, const std::string& why) {
  const bool mishap = why.starts_with("its machine");
  if (!record(name).identity().empty()) gather_event(make_event(name, "removed: " + why, mishap));
  disown(name);
  deletes_.push_back(name);
  busy_.insert(name);
}

void NodeKeeper::gather_reboot(const std::string& name) {
  reboots_.push_back(name);
  busy_.insert(name);
}

void NodeKeeper::gather_retries() {
  market_.end_rests();
  for (const auto& [name, record] : records_) {
    if (!record.failure().empty()) change(name).clear_retry_time();
  }
}

void NodeKeeper::gather_script_retry(const std::string& controller) {
  rpc::MachineRecord& record = change(controller);
  record.set_failures(record.failures() + 1);
}

void NodeKeeper::fail(const std::string& name, const std::string& cause, const std::string& output) {
  rpc::MachineRecord& record = change(name);
  record.set_failures(record.failures() + 1);
  record.set_failure(as_reason(cause, output));
  record.set_last_failure(record.failure());
  record.set_failure_output(output);
  const int delay = retry_delay_seconds(record.failures());
  record.set_retry_time(unix_seconds() + delay);
  gather_event(
      make_event(name, fmt::format("failed, and rests for {}: {}", format_duration(delay), record.failure()), true));
}

void NodeKeeper::commit() {
  const auto slurm_updates = std::exchange(slurm_updates_, {});
  try {
    // slurmctld remembers the address of a node's last machine. Once its admission is stored, nothing asks again.
    if (!readdressed_.empty()) slurm::forget_addresses(std::exchange(readdressed_, {}));
  } catch (const Error& error) {
    log("{}", error.what());
  }
  std::vector<rpc::MachineRecord> records;
  for (const std::string& name : changed_) records.push_back(records_.at(name));
  state_.save(records, events_);
  changed_.clear();
  events_.clear();
  consoles_read_ = 0;
  send_requests();
  if (!going_down_.empty()) jobs_.follow_jobs_on(std::exchange(going_down_, {}));

  bool progress = !records.empty();
  for (const auto& [update, names] : slurm_updates) {
    try {
      const auto& [state, reason] = update;
      if (state == "DOWN") {
        jobs_.set_down(names, reason);
      } else {
        slurm::update_nodes(names, state, reason);
      }
      progress = true;
    } catch (const Error& error) {
      log("{}", error.what());
    }
  }
  // Once they are drained, so that no job comes back to them.
  if (!evictions_.empty()) jobs_.evict(std::exchange(evictions_, {}));
  if (progress) loop_.ring();
}

}  // namespace hostler::steward
