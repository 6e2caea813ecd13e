#include "providers/local/drills.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"

namespace hostler::local {
namespace {

using Host = DataCentre::Host;

void add_effect(rpc::DrillReply& reply, const std::string& subject, const std::string& message) {
  rpc::DrillReply::Effect& effect = *reply.add_effects();
  effect.set_subject(subject);
  effect.set_message(message);
}

// What was undone. A preemption cannot be taken back, for its notice has been acted on.
Strings mend(Host& host) {
  Strings undone;
  if (host.gpu_ecc()) undone.emplace_back("has no ECC errors");
  if (host.gpu_lost()) undone.emplace_back("has all its GPUs");
  host.clear_gpu_ecc();
  host.clear_gpu_lost();
  if (host.maintenance_time() != 0 && host.stop_cause().empty()) {
    undone.emplace_back("has no maintenance ahead");
    host.clear_maintenance_time();
  }
  return undone;
}

}  // namespace

std::string Drills::afflict(const std::string& machine, const rpc::DrillOrder& order, int64_t now) {
  if (order.kind() == rpc::Drill::CRASH) {
    machines_.stop(machine);
    return "has crashed";
  }
  std::string message;
  centre_.edit_host_of(machine, [&](Host& host) {
    switch (order.kind()) {
      case rpc::Drill::GPU_ECC:
        host.set_gpu_ecc(true);
        message = "GPU 0 has uncorrected ECC errors, until the machine boots again";
        return;
      case rpc::Drill::GPU_LOST:
        host.set_gpu_lost(true);
        message = fmt::format("the last GPU of host {} has fallen off the bus, until `clear`", host.place().host());
        return;
      case rpc::Drill::PREEMPT:
        if (host.preemption_time() == 0) host.set_preemption_time(now + kPreemptionSeconds);
        message = "has its preemption notice, and stops in " + format_duration(host.preemption_time() - now);
        return;
      case rpc::Drill::MAINTENANCE:
        host.set_maintenance_time(now + order.notice_seconds());
        message = fmt::format("maintenance of host {} stops it in {}", host.place().host(),
                              format_duration(order.notice_seconds()));
        return;
      default:
        throw Error(ErrorKind::kInvalid, "there is no such drill for a machine");
    }
  });
  return message;
}

rpc::DrillReply Drills::clear(const rpc::DrillOrder& order) {
  rpc::DrillReply reply;
  for (const std::string& id : centre_.sold_out()) {
    if ((order.everything() || std::ranges::count(order.node_sets(), id) > 0) && centre_.set_sold_out(id, false))
      add_effect(reply, id, "can have new machines again");
  }
  const std::set<std::string> machines(order.machines().begin(), order.machines().end());
  // A host that its machine has left is still known by it.
  centre_.edit_hosts([&](Host& host) {
    const Strings undone = order.everything() || machines.contains(host.machine()) ? mend(host) : Strings();
    if (undone.empty()) return false;
    add_effect(reply, host.machine(), fmt::format("host {} {}", host.place().host(), join(undone, " and ")));
    return true;
  });
  std::ranges::sort(*reply.mutable_effects(), {},
                    [](const auto& effect) { return effect.subject() + " " + effect.message(); });
  return reply;
}

rpc::DrillReply Drills::run(const rpc::DrillOrder& order, int64_t now) {
  if (order.kind() == rpc::Drill::CLEAR) return clear(order);
  for (const std::string& machine : order.machines()) {
    if (!machines_.runs(machine)) {
      throw Error(ErrorKind::kWrongState, machine + " has no running machine, so nothing was done",
                  "A dynamic node has one only while jobs need it.");
    }
  }
  rpc::DrillReply reply;
  for (const std::string& id : order.node_sets()) {
    centre_.set_sold_out(id, true);
    add_effect(reply, id, "gets no new machine, until `clear`");
  }
  for (const std::string& machine : order.machines()) add_effect(reply, machine, afflict(machine, order, now));
  timetable_changed_.ring();
  return reply;
}

int64_t Drills::stop_due(int64_t now) {
  int64_t next = 0;
  Strings due;
  centre_.edit_hosts([&](Host& host) {
    for (const auto& [time, cause] : {std::pair{host.preemption_time(), "preempted"},
                                      std::pair{host.maintenance_time(), "stopped for host maintenance"}}) {
      if (time == 0 || !host.stop_cause().empty()) continue;
      if (time > now) {
        next = next == 0 ? time : std::min(next, time);
        continue;
      }
      host.set_stop_cause(cause);
      due.push_back(host.machine());
      return true;
    }
    return false;
  });
  for (const std::string& machine : due) machines_.stop(machine);
  return next;
}

void Drills::keep_time() {
  while (true) {
    Duration pause = 1h;
    try {
      // The clock may be set meanwhile.
      if (const int64_t next = stop_due(unix_seconds()); next != 0) pause = next - unix_seconds() > 2 ? 1s : 100ms;
    } catch (const std::exception& error) {
      log("{}", error.what());
      pause = 1s;
    }
    timetable_changed_.sleep(pause);
  }
}

}  // namespace hostler::local
