#include "steward/host_keeper.h"

#include <fmt/core.h>

#include "base/crypto.h"

namespace hostler::steward {

std::string HostKeeper::enrol(const std::string& name) {
  std::unique_lock lock(mutex_);
  std::future<std::string> identity = enrolments_.emplace_back(name).identity.get_future();
  lock.unlock();
  loop_.ring();
  // An update may have yet to bring the host, while Slurm's daemons restart for the one before.
  if (identity.wait_for(45s) == std::future_status::ready) return identity.get();
  lock.lock();
  std::erase_if(enrolments_, [&](const Enrolment& enrolment) { return enrolment.name == name; });
  throw Error(ErrorKind::kWrongState, fmt::format("the controller has not taken up {} as a host", quote(name)),
              "`hostler nodes` shows what it waits for. Then deploy again.");
}

void HostKeeper::take_enrolments(const OrderBook& book) {
  const std::scoped_lock lock(mutex_);
  for (auto enrolment = enrolments_.begin(); enrolment != enrolments_.end();) {
    const auto slot = std::ranges::find(book.slots(), enrolment->name, &MachineSlot::name);
    if (slot == book.slots().end()) {
      ++enrolment;
      continue;
    }
    if (slot->host == nullptr || slot->role == rpc::CONTROLLER) {
      enrolment->identity.set_exception(std::make_exception_ptr(
          Error(ErrorKind::kInvalid, slot->name + " gets its credentials from the steward itself")));
    } else {
      const std::string identity = gather_enrolment(*slot, book);
      keeper_.commit();
      enrolment->identity.set_value(identity);
    }
    enrolment = enrolments_.erase(enrolment);
  }
}

// One that is in service stays so: it may have jobs.
std::string HostKeeper::gather_enrolment(const MachineSlot& slot, const OrderBook& book) {
  rpc::MachineRecord& record = keeper_.change(slot.name);
  hub_.revoke(record.identity());
  if (record.identity().empty()) {
    record.Clear();
    record.set_name(slot.name);
    record.set_revision(book.revision(slot));
  }
  if (!record.joined()) record.set_create_time(unix_seconds());
  record.clear_silent_since();
  record.set_identity(random_hex(16));
  hub_.admit(record.identity());
  keeper_.gather_event(make_event(slot.name, "enrolled"));
  return record.identity();
}

void HostKeeper::gather(const HostStep& step, const HostView& host, const OrderBook& book) {
  using Kind = HostStep::Kind;
  const NodeView& node = host.node;
  const std::string& name = node.slot.name;
  const auto tell = [&](const std::string& message, bool warning = false) {
    keeper_.gather_event(make_event(name, message, warning));
  };
  // The wait for it to come up is counted from the retry time.
  const auto start_anew = [&]() -> rpc::MachineRecord& {
    rpc::MachineRecord& record = keeper_.change(name);
    record.clear_failure();
    record.set_retry_time(node.now);
    return record;
  };
  switch (step.kind) {
    case Kind::kNoteSilence:
      keeper_.change(name).set_silent_since(node.now);
      return tell(fmt::format("unreachable: {}", kSilenceReason), true);
    case Kind::kNoteReturn:
      keeper_.change(name).clear_silent_since();
      keeper_.change(name).set_retry_time(node.now);
      return tell("its agent answers again");
    case Kind::kNoteHardware:
      keeper_.change(name).set_hardware_change(step.reason);
      keeper_.change(name).set_retry_time(node.now);
      return step.reason.empty() ? tell("its hardware is as the cluster has it") : tell(step.reason, true);
    case Kind::kAdmit:
      return keeper_.change(name).set_admitted(true);
    case Kind::kJoin:
      if (!host.is_controller()) return keeper_.gather({NodeStep::Kind::kJoin}, node, book);
      // Its count of failures is part of its orders.
      keeper_.change(name).set_joined(true);
      return tell("in service");
    case Kind::kFail:
      keeper_.change(name).clear_joined();
      return keeper_.gather({NodeStep::Kind::kFail, step.reason}, node, book);
    case Kind::kRetry:
      start_anew();
      return tell("trying again");
    case Kind::kRunScripts: {
      rpc::MachineRecord& record = start_anew();
      record.clear_joined();
      // A new controller has had its scripts with its first orders.
      if (std::exchange(*record.mutable_revision(), book.revision(node.slot)).empty()) return;
      record.set_script_runs(record.script_runs() + 1);
      return tell("runs its start-up script again");
    }
    case Kind::kDrain:
      return keeper_.gather({NodeStep::Kind::kSetState, step.reason, "DRAIN"}, node, book);
    case Kind::kResume:
      return keeper_.gather({NodeStep::Kind::kSetState, "", "RESUME"}, node, book);
  }
}

}  // namespace hostler::steward
