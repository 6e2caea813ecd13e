#include "director/host_changes.h"

#include <fmt/core.h>

#include <map>

#include "base/json.h"
#include "base/text.h"
#include "hardware/shape.h"
#include "spec/machines.h"

namespace hostler::director {
namespace {

using Change = api::Change;

std::string mounts_of(const MachineSlot& slot) {
  std::set<std::string> mounts;
  for (const resolved::MachineGroup* group : slot.groups()) {
    for (const resolved::Mount& mount : group->mounts()) {
      mounts.insert(fmt::format("{} at {}{}", mount.storage_id(), mount.path(),
                                mount.options().empty() ? "" : " (" + mount.options() + ")"));
    }
  }
  return join(mounts, ", ");
}

std::string place_text(const MachineSlot& slot) {
  const resolved::Place& place = slot.host->place();
  return place.block().empty() ? "none" : place.block() + "/" + place.sub_block();
}

bool has_scripts(const MachineSlot& slot) {
  return std::ranges::any_of(slot.groups(), [](const auto* group) { return !startup_text(*group).empty(); });
}

std::string introduction(const MachineSlot& slot) {
  return fmt::format("{}; {}; {}{}", describe_roles(slot), slot.host->address(), describe_hardware(slot.shape()),
                     has_scripts(slot) ? "; runs its start-up script" : "");
}

class HostComparison {
 public:
  HostComparison(const resolved::Cluster& after, api::Plan& plan) : after_(after), plan_(plan) {}

  void add(Change::Action action, const MachineSlot& slot, const std::string& detail) {
    Change& change = *plan_.add_changes();
    change.set_action(action);
    change.set_kind("host");
    change.set_name(slot.name);
    change.set_detail(detail);
  }

  void remove(const MachineSlot& was) {
    if (was.computes()) fates_.removed.insert(was.name);
    add(Change::REMOVE, was, fmt::format("{}hostler is taken off it", was.computes() ? how_it_goes() + "; " : ""));
  }

  void compare(const MachineSlot& was, const MachineSlot& is) {
    Strings parts;
    const auto differ = [&](std::string_view what, const std::string& old_text, const std::string& new_text) {
      if (old_text != new_text) parts.push_back(fmt::format("{}: {} -> {}", what, old_text, new_text));
    };
    differ("roles", describe_roles(was), describe_roles(is));
    differ("reached as", was.host->destination(), is.host->destination());
    differ("address", was.host->address(), is.host->address());
    differ("place", place_text(was), place_text(is));
    differ("mounts", mounts_of(was), mounts_of(is));
    const bool reshaped = !same_message(was.shape(), is.shape());
    if (reshaped) parts.push_back("now has " + hardware_change(was.shape(), is.shape()));
    const bool new_scripts = machine_revision(was) != machine_revision(is);
    if (new_scripts) parts.emplace_back(has_scripts(is) ? "runs its new start-up script" : "no start-up script");
    if (parts.empty()) return;

    // Scripts that do not wait for the jobs run beside them.
    const bool drained = was.computes() && (!is.computes() || reshaped || (new_scripts && !after_.no_drain()));
    if (drained) parts.push_back(how_it_goes());
    if (drained && !is.computes()) fates_.removed.insert(is.name);
    if (drained && is.computes()) fates_.changed.insert(is.name);
    add(Change::CHANGE, is, join(parts, "; "));
  }

  const NodeFates& fates() const { return fates_; }

 private:
  std::string how_it_goes() const { return after_.no_drain() ? "not drained" : "drained first"; }

  const resolved::Cluster& after_;
  api::Plan& plan_;
  NodeFates fates_;
};

}  // namespace

NodeFates add_host_changes(const resolved::Cluster& before, const resolved::Cluster& after, api::Plan& plan) {
  const std::vector<MachineSlot> old_slots = is_of_hosts(before) ? machine_slots(before) : std::vector<MachineSlot>();
  std::map<std::string, const MachineSlot*> unmatched;
  for (const MachineSlot& slot : old_slots) unmatched[slot.name] = &slot;
  HostComparison comparison(after, plan);
  for (const MachineSlot& slot : machine_slots(after)) {
    if (const auto old = unmatched.extract(slot.name)) {
      comparison.compare(*old.mapped(), slot);
    } else {
      comparison.add(Change::ADD, slot, introduction(slot));
    }
  }
  for (const MachineSlot& slot : old_slots) {
    if (unmatched.contains(slot.name)) comparison.remove(slot);
  }
  return comparison.fates();
}

}  // namespace hostler::director
