#include "director/plan_changes.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/time.h"
#include "director/host_changes.h"
#include "slurm/accounting_config.h"
#include "slurm/external_hooks.h"
#include "spec/accounting_changes.h"
#include "spec/defaults.h"
#include "spec/health.h"
#include "spec/hostlist.h"
#include "spec/machines.h"
#include "spec/offers.h"
#include "spec/places.h"
#include "spec/windows.h"

namespace hostler::director {
namespace {

using Change = api::Change;
using Group = resolved::MachineGroup;

template <typename List>
const typename List::value_type* find_by_id(const List& list, const std::string& id) {
  const auto found = std::ranges::find(list, id, &List::value_type::id);
  return found == list.end() ? nullptr : &*found;
}

std::string settings_text(const google::protobuf::RepeatedPtrField<resolved::Setting>& settings) {
  Strings words;
  for (const resolved::Setting& setting : settings) words.push_back(setting.key() + "=" + setting.value());
  return join(words, " ");
}

// Gathers "what: was -> is" for whatever differs.
struct Differences {
  void compare(const std::string& what, const std::string& was, const std::string& is) {
    if (was != is)
      parts.push_back(fmt::format("{}: {} -> {}", what, was.empty() ? "none" : was, is.empty() ? "none" : is));
  }
  Strings parts;
};

// What a new machine gets besides its type, with a comma before each part.
std::string fittings(const Group& group) {
  return (group.runners().empty() ? "" : ", " + counted(group.runners_size(), "runner")) +
         (group.has_local_ssd() ? ", local SSD at " + group.local_ssd().local_mount() : "");
}

std::string mounts_text(const Group& group) {
  Strings mounts;
  for (const resolved::Mount& mount : group.mounts()) mounts.push_back(mount.storage_id() + " at " + mount.path());
  return join(mounts, ", ");
}

std::string suspend_text(const Group& group) {
  return group.suspend_seconds() == kNeverSuspendSeconds ? "never" : format_duration(group.suspend_seconds());
}

std::string rebuild_cause(const Group& was, const Group& is) {
  Strings causes;
  if (describe_machine(was) != describe_machine(is)) causes.push_back("becomes " + describe_machine(is));
  if (causes.empty() && !same_message(was.shape(), is.shape())) causes.emplace_back("another shape");
  if (was.startup_script() != is.startup_script()) causes.emplace_back("new start-up script");
  if (!std::ranges::equal(was.runners(), is.runners(), same_message)) causes.emplace_back("other runners");
  if (!same_message(was.local_ssd(), is.local_ssd())) causes.emplace_back("other local SSD");
  if (!std::ranges::equal(was.mounts(), is.mounts(), same_message)) causes.emplace_back("other mounts");
  if (!same_message(was.cloud(), is.cloud())) causes.emplace_back("other instance settings");
  if (is.has_cloud() && first_choice(was) != first_choice(is)) causes.push_back("now " + first_choice(is));
  return join(causes, ", ");
}

class Comparison {
 public:
  Comparison(const resolved::Cluster& before, const resolved::Cluster& after, api::Plan& plan)
      : before_(before), after_(after), plan_(plan) {}

  NodeFates run() {
    if (is_of_hosts(after_)) {
      fates_ = add_host_changes(before_, after_, plan_);
    } else {
      compare_controller();
      compare_machines();
    }
    for (const Group& set : after_.node_sets()) compare_node_set(find_by_id(before_.node_sets(), set.id()), set);
    compare_partitions();
    compare_storage();
    compare_scripts("prolog", before_.prolog_scripts(), after_.prolog_scripts());
    compare_scripts("epilog", before_.epilog_scripts(), after_.epilog_scripts());
    compare_scripts("task prolog", before_.task_prolog_scripts(), after_.task_prolog_scripts());
    compare_scripts("task epilog", before_.task_epilog_scripts(), after_.task_epilog_scripts());
    if (before_.external_prolog_epilog() != after_.external_prolog_epilog()) {
      add(after_.external_prolog_epilog() ? Change::ADD : Change::REMOVE, "job hooks", slurm::kExternalHookFolder,
          "external prologs and epilogs");
    }
    compare_settings();
    compare_accounting();
    compare_places();
    if (!is_new() && !same_message(before_.owner(), after_.owner()))
      add(Change::CHANGE, "login", after_.owner().login(), "new SSH key");
    if (plan_.changes().empty())
      add(Change::CHANGE, "cluster", after_.name(), "settings that change nothing on this provider");
    return fates_;
  }

 private:
  bool is_new() const { return before_.name().empty(); }

  void add(Change::Action action, const std::string& kind, const std::string& name, const std::string& detail) {
    Change& change = *plan_.add_changes();
    change.set_action(action);
    change.set_kind(kind);
    change.set_name(name);
    change.set_detail(detail);
  }

  void compare_controller() {
    const Group& is = after_.controller();
    if (is_new())
      return add(Change::ADD, "controller", controller_name(after_), "Slurm with job accounting" + fittings(is));
    const Group& was = before_.controller();
    Differences found;
    if (startup_text(was) != startup_text(is)) {
      found.parts.emplace_back(startup_text(is).empty() ? "no start-up script"
                               : is.runners().empty()   ? "runs its new start-up script"
                                                        : "runs all its runners again");
    }
    found.compare("mounts", mounts_text(was), mounts_text(is));
    found.compare("local SSD", was.local_ssd().local_mount(), is.local_ssd().local_mount());
    if (!found.parts.empty()) add(Change::CHANGE, "controller", controller_name(after_), join(found.parts, "; "));
  }

  // Neighbours with one fate share a line.
  void note_machine(Change::Action action, const MachineSlot& slot, const std::string& detail) {
    const std::string kind = slot.role == rpc::LOGIN ? "login" : "nodes";
    if (runs_.empty() || runs_.back().action != action || runs_.back().group != slot.group ||
        runs_.back().detail != detail) {
      runs_.push_back({action, slot.group, kind, detail});
    }
    runs_.back().names.push_back(slot.name);
  }

  std::string how_it_goes(const MachineSlot& slot) const {
    return slot.role == rpc::LOGIN ? "its sessions end" : after_.no_drain() ? "not drained" : "drained first";
  }

  // Runners may be large, and nodes many.
  const std::string& known_rebuild_cause(const Group& was, const Group& is) {
    const auto [known, is_first] = rebuild_causes_.try_emplace({&was, &is});
    if (is_first) known->second = rebuild_cause(was, is);
    return known->second;
  }

  void compare_machines() {
    const std::vector<MachineSlot> old_slots = is_new() ? std::vector<MachineSlot>() : machine_slots(before_);
    std::map<std::string, const MachineSlot*> unmatched;
    for (const MachineSlot& slot : old_slots) unmatched[slot.name] = &slot;
    for (const MachineSlot& slot : machine_slots(after_)) {
      const auto old = unmatched.extract(slot.name);
      if (slot.role == rpc::CONTROLLER) continue;
      const std::string kind = slot.dynamic ? "dynamic" : "static";
      if (!old) {
        note_machine(
            Change::ADD, slot,
            (slot.role == rpc::LOGIN ? slot.group->machine_type() : kind + ", " + describe_machine(*slot.group)) +
                fittings(*slot.group));
      } else if (const std::string& cause = known_rebuild_cause(*old.mapped()->group, *slot.group); !cause.empty()) {
        note_machine(Change::REBUILD, slot, fmt::format("rebuilt ({}); {}", cause, how_it_goes(slot)));
        fates_.rebuilt.insert(slot.name);
      } else if (old.mapped()->dynamic != slot.dynamic) {
        note_machine(Change::CHANGE, slot, "now " + kind);
      }
    }
    for (const MachineSlot& slot : old_slots) {
      if (!unmatched.contains(slot.name)) continue;
      note_machine(Change::REMOVE, slot, how_it_goes(slot));
      fates_.removed.insert(slot.name);
    }
    for (const Run& run : runs_) add(run.action, run.kind, compress_hostlist(run.names), run.detail);
  }

  void compare_node_set(const Group* was, const Group& is) {
    if (was == nullptr) {
      if (!is.config().empty()) add(Change::ADD, "node set", is.id(), settings_text(is.config()));
      if (!is.offers().empty()) add(Change::ADD, "capacity", is.id(), describe_offers(is));
      return;
    }
    Differences found;
    found.compare("config", settings_text(was->config()), settings_text(is.config()));
    found.compare("pricePerHour", fmt::format("{}", was->price_per_hour()), fmt::format("{}", is.price_per_hour()));
    found.compare("suspendTime", suspend_text(*was), suspend_text(is));
    found.compare("capacity", describe_offers(*was), describe_offers(is));
    found.compare("healthChecks", describe_health(*was), describe_health(is));
    if (describe_health(*was) == describe_health(is) && !same_message(was->health(), is.health()))
      found.parts.emplace_back("other health check scripts");
    found.compare("bootTimeout", format_duration(was->boot_timeout_seconds()),
                  format_duration(is.boot_timeout_seconds()));
    found.compare("startupScriptTimeout", format_duration(was->startup_timeout_seconds()),
                  format_duration(is.startup_timeout_seconds()));
    if (!found.parts.empty()) add(Change::CHANGE, "node set", is.id(), join(found.parts, "; "));
  }

  void compare_partitions() {
    for (const resolved::Partition& is : after_.partitions()) {
      const bool is_default = is.id() == after_.default_partition();
      const resolved::Partition* was = find_by_id(before_.partitions(), is.id());
      if (was == nullptr) {
        add(Change::ADD, "partition", is.id(),
            std::string(trim(fmt::format("{}{}{} {}", members_text(after_, is), is_default ? " (default)" : "",
                                         is.exclusive() ? " (exclusive)" : "", settings_text(is.config())))));
        continue;
      }
      Differences found;
      found.compare("access", join(slurm::partition_rules(*was), " "), join(slurm::partition_rules(is), " "));
      found.compare(is_of_hosts(after_) ? "hosts" : "node sets", members_text(before_, *was), members_text(after_, is));
      found.compare("config", settings_text(was->config()), settings_text(is.config()));
      if (was->exclusive() != is.exclusive())
        found.parts.emplace_back(is.exclusive() ? "now exclusive" : "no longer exclusive");
      if (is_default && is.id() != before_.default_partition()) found.parts.emplace_back("now the default");
      if (!found.parts.empty()) add(Change::CHANGE, "partition", is.id(), join(found.parts, "; "));
    }
    for (const resolved::Partition& was : before_.partitions()) {
      if (find_by_id(after_.partitions(), was.id()) == nullptr) add(Change::REMOVE, "partition", was.id(), "");
    }
  }

  void compare_storage() {
    for (const resolved::Storage& is : after_.storage()) {
      const std::string protection = is.deletion_protection() ? "protected from deletion" : "";
      if (const resolved::Storage* was = find_by_id(before_.storage(), is.id())) {
        if (!same_message(*was, is))
          add(Change::CHANGE, "storage", is.id(),
              protection.empty() ? "no longer protected from deletion" : protection);
        continue;
      }
      const std::set<std::string> paths = mount_paths(after_, is.id());
      add(Change::ADD, "storage", is.id(),
          fmt::format("{}, {}{}", is.existing() ? "existing" : "new",
                      paths.empty() ? "not mounted" : "at " + join(paths, ", "),
                      protection.empty() ? "" : ", " + protection));
    }
    for (const resolved::Storage& was : before_.storage()) {
      if (find_by_id(after_.storage(), was.id()) != nullptr) continue;
      add(Change::REMOVE, "storage", was.id(), was.existing() ? "unmounted; its files stay" : kDeletesFiles);
      if (!was.existing()) plan_.set_deletes_data(true);
    }
    if (!is_new()) return;
    for (const resolved::HostMount& mount : after_.host_mounts()) {
      add(Change::ADD, "host folder", mount.path(),
          mount.host_path() + (mount.read_only() ? ", read-only" : ", writable"));
    }
    if (!after_.image().empty()) add(Change::ADD, "image", after_.image(), "each machine has a writable overlay of it");
    if (after_.internet()) add(Change::ADD, "network", "internet", "the machines can reach whatever this one can");
  }

  template <typename Scripts>
  void compare_scripts(const std::string& kind, const Scripts& was, const Scripts& is) {
    if (std::ranges::equal(was, is)) return;
    const auto action = was.empty() ? Change::ADD : is.empty() ? Change::REMOVE : Change::CHANGE;
    add(action, kind, counted(is.empty() ? was.size() : is.size(), "script"), "");
  }

  void compare_settings() {
    std::map<std::string, std::string> old_values;
    for (const resolved::Setting& was : before_.config()) old_values[was.key()] = was.value();
    for (const resolved::Setting& is : after_.config()) {
      const auto old = old_values.extract(is.key());
      if (!old) add(Change::ADD, "setting", is.key(), is.value());
      if (old && old.mapped() != is.value())
        add(Change::CHANGE, "setting", is.key(), old.mapped() + " -> " + is.value());
    }
    for (const auto& [key, value] : old_values) add(Change::REMOVE, "setting", key, value);
  }

  void compare_places() {
    if (!is_new() && tells_topology(before_) != tells_topology(after_) && !before_.node_sets().empty() &&
        !after_.node_sets().empty()) {
      add(tells_topology(after_) ? Change::ADD : Change::REMOVE, "topology", after_.name(),
          "Slurm's tree of the nodes' places");
    }
    const std::string was = describe_windows(before_);
    const std::string is = describe_windows(after_);
    if (was == is) return;
    add(was.empty()  ? Change::ADD
        : is.empty() ? Change::REMOVE
                     : Change::CHANGE,
        "maintenance", "windows", was.empty() || is.empty() ? was + is : was + " -> " + is);
  }

  void compare_accounting() {
    for (const AccountingChange& change : accounting_changes(before_, after_)) {
      // The owner of a new cluster is no news.
      if (is_new() && change.kind == "user" && change.name == after_.owner().login()) continue;
      add(change.action == AccountingChange::Action::kAdd      ? Change::ADD
          : change.action == AccountingChange::Action::kChange ? Change::CHANGE
                                                               : Change::REMOVE,
          change.kind, change.name, change.detail);
    }
  }

  struct Run {
    Change::Action action;
    const Group* group;
    std::string kind;
    std::string detail;
    Strings names;
  };

  const resolved::Cluster& before_;
  const resolved::Cluster& after_;
  api::Plan& plan_;
  std::vector<Run> runs_;
  std::map<std::pair<const Group*, const Group*>, std::string> rebuild_causes_;
  NodeFates fates_;
};

}  // namespace

NodeFates add_changes(const resolved::Cluster& before, const resolved::Cluster& after, api::Plan& plan) {
  return Comparison(before, after, plan).run();
}

}  // namespace hostler::director
