#include "steward/node_keeper.h"

#include "base/crypto.h"
#include "base/log.h"
#include "slurm/config.h"
#include "spec/offers.h"
#include "steward/credentials.h"

namespace hostler::steward {
namespace {

constexpr int kMostConsoles = 10;

// Slurm shows a reason on one line, and takes it from a command line.
std::string as_reason(const std::string& cause, const std::string& output) {
  constexpr size_t kLongest = 250;
  const std::string last(trim(last_lines(trim(output), 1)));
  const std::string text = last.empty() ? cause : cause + ": " + last;
  return printable(replace_all(replace_all(text.substr(0, kLongest), "\n", " "), "\"", "'"));
}

std::string making_text(const MachineSlot& slot, const rpc::MachineRecord& record) {
  std::string text = slot.dynamic ? "making its machine for a job" : "making its machine";
  if (record.has_offer()) text += ": " + offer_name(record.offer());
  return record.fallback().empty() ? text : text + ", because " + record.fallback();
}

template <typename Item>
std::vector<std::vector<Item>> in_batches(std::vector<Item> items, size_t size) {
  std::vector<std::vector<Item>> batches;
  for (Item& item : items) {
    if (batches.empty() || batches.back().size() == size) batches.emplace_back();
    batches.back().push_back(std::move(item));
  }
  return batches;
}

// An offer that cannot be used, such as a reservation that has ended, must not stand in the way of the next.
bool is_refusal(const Error& error, const rpc::MachineRecord& record, const std::string& group, const OrderBook& book) {
  if (error.kind() == ErrorKind::kNoCapacity || error.kind() == ErrorKind::kQuota) return record.has_offer();
  const auto set = std::ranges::find(book.cluster().node_sets(), group, &resolved::MachineGroup::id);
  return !record.offer().reservation().empty() && set != book.cluster().node_sets().end() && !set->offers().empty() &&
         offer_name(*set->offers().rbegin()) != offer_name(record.offer());
}

}  // namespace

NodeKeeper::NodeKeeper(State& state, const rpc::Secrets& secrets, Fleet& fleet, AgentHub& hub, Doorbell& loop)
    : state_(state),
      secrets_(secrets),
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

std::string NodeKeeper::credentials_for(const std::string& identity) const {
  return issue_credentials(secrets_, identity);
}

std::string NodeKeeper::obstacle(const std::string& name) {
  const auto fault = passing_faults_.find(name);
  if (fault != passing_faults_.end()) return fault->second;
  return record(name).lacks_credentials() ? courier_.obstacle(name) : "";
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

void NodeKeeper::take_in(const Finished& finished, const OrderBook& book) {
  const auto& [name, group, error] = finished;
  const rpc::MachineRecord& known = record(name);
  busy_.erase(name);
  passing_faults_.erase(name);
  if (!error) {
    if (group.empty() && known.has_offer()) {
      market_.note_freed(known.offer());
      change(name).clear_offer();
    } else if (known.asking() && known.offer().provisioning_model() != resolved::FLEX_START) {
      arrive(name, group);
    }
  } else if (error->kind() == ErrorKind::kTransient || known.identity().empty()) {
    // After a passing fault, what is then observed says whether the request took effect.
    log("{}: {}", name, error->what());
    if (known.asking()) passing_faults_[name] = as_reason(error->what(), "");
  } else if (is_refusal(*error, known, group, book)) {
    refuse(name, group, *error);
  } else {
    fail(name, fmt::format("its machine could not be made: {}", error->what()), "");
  }
}

void NodeKeeper::arrive(const std::string& name, const std::string& group) {
  rpc::MachineRecord& record = change(name);
  record.clear_asking();
  record.set_start_time(unix_seconds());
  passing_faults_.erase(name);
  if (market_.note_made(group, record.offer(), name, unix_seconds())) {
    gather_event(make_event(group, offer_name(record.offer()) + " has room again"));
  }
}

void NodeKeeper::refuse(const std::string& name, const std::string& group, const Error& error) {
  const resolved::Offer offer = record(name).offer();
  const Error cause(error.kind(), as_reason(error.what(), ""));
  if (const int rest = market_.note_refusal(group, offer, name, cause, unix_seconds()); rest > 0) {
    gather_event(make_event(group,
                            fmt::format("{} had no machine for {}, and is not asked again for {}: {}",
                                        offer_name(offer), name, format_duration(rest), cause.what()),
                            true));
  }
  disown(name);
  change(name).clear_offer();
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
    case NodeStep::Kind::kJoin:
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
      if (step.slurm_state == "DOWN" && (node.slurm->has_jobs() || node.record.joined()) &&
          !node.slot.group->offers().empty() && node.record.failure().empty()) {
        going_down_.insert(name);
      }
      return slurm_updates_[{step.slurm_state, step.reason}].push_back(name);
    case NodeStep::Kind::kArrive:
      return arrive(name, node.slot.group->id());
    case NodeStep::Kind::kRefuse:
      return refuse(name, node.slot.group->id(), Error(ErrorKind::kFailed, step.reason));
    case NodeStep::Kind::kExpire:
      gather_delete(name, step.reason);
      return change(name).set_expired(true);
    case NodeStep::Kind::kRenew:
      change(name).clear_expired();
      return gather_event(make_event(name, "is bought again: " + step.reason));
  }
}

bool NodeKeeper::choose_offer(const NodeView& node) {
  const resolved::MachineGroup& group = *node.slot.group;
  std::optional<Choice> choice = market_.choose(group, node.slot.name, node.now);
  if (!choice) return false;
  if (node.slot.dynamic && group.cloud().placement().flex_start_for_job_duration() &&
      choice->offer.provisioning_model() == resolved::FLEX_START) {
    if (const int64_t limit = jobs_.time_limit_on(node.slot.name); limit > 0) {
      choice->offer.set_max_run_seconds(std::clamp<int64_t>(limit + slurm::boot_limit_seconds(group),
                                                            kShortestFlexStart, choice->offer.max_run_seconds()));
    }
  }
  rpc::MachineRecord& record = change(node.slot.name);
  *record.mutable_offer() = choice->offer;
  record.set_fallback(choice->fallback);
  record.set_asking(true);
  return true;
}

void NodeKeeper::gather_create(const NodeView& node, const OrderBook& book) {
  const MachineSlot& slot = node.slot;
  if (!node.record.asking()) {
    if (!slot.group->offers().empty() && !choose_offer(node)) return;
    rpc::MachineRecord& record = change(slot.name);
    if (!record.asking()) record.clear_offer();
    record.set_identity(random_hex(16));
    record.set_create_time(unix_seconds());
    record.set_resumed(node.slurm != nullptr && node.slurm->is("POWERING_UP"));
    record.set_revision(book.revision(slot));
    record.set_lacks_credentials(fleet_.hands_over_later());
    hub_.admit(record.identity());
    gather_event(make_event(slot.name, making_text(slot, record)));
  }

  const rpc::MachineRecord& known = record(slot.name);
  rpc::MachineRequest& request = creates_[{slot.group->id(), known.offer().SerializeAsString()}].emplace_back();
  request.set_name(slot.name);
  request.set_role(slot.role);
  request.set_address(book.address(slot.name));
  *request.mutable_shape() = slot.group->shape();
  *request.mutable_mounts() = machine_mounts(*slot.group);
  request.set_group(slot.group->id());
  if (known.has_offer()) *request.mutable_offer() = known.offer();
  busy_.insert(slot.name);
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

void NodeKeeper::ask_provider(Strings names, std::string group, std::function<Failures()> request) {
  workers_.submit([this, names = std::move(names), group = std::move(group), request = std::move(request)] {
    Failures failures;
    note_failure(failures, names, [&] { failures = request(); });
    const std::scoped_lock lock(mutex_);
    for (const std::string& name : names) {
      const auto failure = failures.find(name);
      finished_.push_back({name, group, failure == failures.end() ? std::nullopt : std::optional(failure->second)});
    }
    loop_.ring();
  });
}

void NodeKeeper::send_requests() {
  for (const Strings& names : in_batches(std::exchange(deletes_, {}), fleet_.batch_size())) {
    ask_provider(names, "", [this, names] { return fleet_.delete_machines(names); });
  }
  for (auto& [key, requests] : std::exchange(creates_, {})) {
    for (std::vector<rpc::MachineRequest>& batch : in_batches(std::move(requests), fleet_.batch_size())) {
      Strings names;
      Strings identities;
      for (const rpc::MachineRequest& request : batch) {
        names.push_back(request.name());
        if (!fleet_.hands_over_later()) identities.push_back(record(request.name()).identity());
      }
      ask_provider(std::move(names), key.first, [this, batch = std::move(batch), identities]() mutable {
        for (size_t i = 0; i < identities.size(); ++i) batch[i].set_credentials(credentials_for(identities[i]));
        return fleet_.create_machines(batch);
      });
    }
  }
}

void NodeKeeper::commit() {
  const auto slurm_updates = std::exchange(slurm_updates_, {});
  std::vector<rpc::MachineRecord> records;
  for (const std::string& name : changed_) records.push_back(records_.at(name));
  state_.save(records, events_);
  changed_.clear();
  events_.clear();
  consoles_read_ = 0;
  send_requests();
  if (!going_down_.empty()) jobs_.follow_jobs_on(std::exchange(going_down_, {}));

  try {
    // slurmctld remembers the address of a node's last machine.
    if (!readdressed_.empty()) slurm::forget_addresses(std::exchange(readdressed_, {}));
  } catch (const Error& error) {
    log("{}", error.what());
  }
  bool progress = !records.empty();
  for (const auto& [update, names] : slurm_updates) {
    try {
      slurm::update_nodes(names, update.first, update.second);
      progress = true;
    } catch (const Error& error) {
      log("{}", error.what());
    }
  }
  if (progress) loop_.ring();
}

}  // namespace hostler::steward
