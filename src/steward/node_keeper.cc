#include "steward/node_keeper.h"

#include "base/crypto.h"
#include "base/log.h"
#include "steward/credentials.h"

namespace hostler::steward {
namespace {

// Slurm shows a reason on one line, and takes it from a command line.
std::string as_reason(const std::string& cause, const std::string& output) {
  constexpr size_t kLongest = 250;
  const std::string last(trim(last_lines(trim(output), 1)));
  const std::string text = last.empty() ? cause : cause + ": " + last;
  return printable(replace_all(replace_all(text.substr(0, kLongest), "\n", " "), "\"", "'"));
}

}  // namespace

NodeKeeper::NodeKeeper(State& state, const rpc::Secrets& secrets, Fleet& fleet, AgentHub& hub, Doorbell& loop)
    : state_(state),
      secrets_(secrets),
      fleet_(fleet),
      hub_(hub),
      loop_(loop),
      records_(state.records()),
      workers_(std::max(6U, std::thread::hardware_concurrency())) {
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

void NodeKeeper::collect() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, error] : std::exchange(finished_, {})) {
    busy_.erase(name);
    if (!error) continue;
    // After a passing fault, what is then observed says whether the request took effect.
    if (error->kind() == ErrorKind::kTransient || record(name).identity().empty()) {
      log("{}: {}", name, error->what());
    } else {
      fail(name, fmt::format("its machine could not be made: {}", error->what()), "");
    }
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
      return change(name).set_admitted(true);
    case NodeStep::Kind::kJoin:
      change(name).set_joined(true);
      change(name).clear_failures();
      change(name).clear_last_failure();
      change(name).clear_failure_output();
      return gather_event(make_event(name, "in service"));
    case NodeStep::Kind::kFail:
      return fail(name, step.reason, node.report != nullptr ? node.report->output() : fleet_.read_console(name));
    case NodeStep::Kind::kRetry:
      change(name).clear_failure();
      return gather_event(make_event(name, node.slot.dynamic ? "back in the pool" : "trying again"));
    case NodeStep::Kind::kSetState:
      return slurm_updates_[{step.slurm_state, step.reason}].push_back(name);
  }
}

void NodeKeeper::gather_create(const NodeView& node, const OrderBook& book) {
  const MachineSlot& slot = node.slot;
  rpc::MachineRecord& record = change(slot.name);
  record.set_identity(random_hex(16));
  record.set_create_time(unix_seconds());
  record.set_resumed(node.slurm != nullptr && node.slurm->is("POWERING_UP"));
  record.set_revision(book.revision(slot));
  hub_.admit(record.identity());
  gather_event(make_event(slot.name, slot.dynamic ? "making its machine for a job" : "making its machine"));

  rpc::MachineRequest request;
  request.set_name(slot.name);
  request.set_role(slot.role);
  request.set_address(book.address(slot.name));
  *request.mutable_shape() = slot.group->shape();
  *request.mutable_mounts() = machine_mounts(*slot.group);
  ask_provider(slot.name, [this, request, identity = record.identity()]() mutable {
    request.set_credentials(issue_credentials(secrets_, identity));
    fleet_.create_machine(request);
  });
}

void NodeKeeper::gather_delete(const std::string& name, const std::string& why) {
  rpc::MachineRecord& record = change(name);
  if (!record.identity().empty()) gather_event(make_event(name, "removed: " + why, why == kMachineLost));
  hub_.revoke(record.identity());
  record.clear_identity();
  record.clear_admitted();
  record.clear_joined();
  record.clear_resumed();
  ask_provider(name, [this, name] { fleet_.delete_machine(name); });
}

void NodeKeeper::gather_retries() {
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

void NodeKeeper::ask_provider(const std::string& name, std::function<void()> request) {
  busy_.insert(name);
  requests_.emplace_back([this, name, request = std::move(request)] {
    std::optional<Error> failure;
    try {
      request();
    } catch (const std::exception& error) {
      failure = Error::from(error);
    }
    const std::scoped_lock lock(mutex_);
    finished_.emplace_back(name, failure);
    loop_.ring();
  });
}

void NodeKeeper::commit() {
  const auto slurm_updates = std::exchange(slurm_updates_, {});
  std::vector<rpc::MachineRecord> records;
  for (const std::string& name : changed_) records.push_back(records_.at(name));
  state_.save(records, events_);
  changed_.clear();
  events_.clear();
  for (auto& request : std::exchange(requests_, {})) workers_.submit(std::move(request));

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
