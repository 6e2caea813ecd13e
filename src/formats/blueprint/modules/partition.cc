#include <fmt/core.h>

#include "formats/blueprint/modules/kinds.h"
#include "formats/blueprint/modules/members.h"
#include "spec/checker.h"
#include "spec/names.h"
#include "spec/settings.h"

namespace hostler::blueprint {
namespace {

constexpr int64_t kNever = -1;
constexpr int64_t kUnstated = INT64_MIN;

// What a partition says of its nodes, which in hostler's model is their node sets'.
struct Times {
  int64_t suspend = kUnstated;
  int64_t resume = kUnstated;
};

int64_t read_seconds(const Setting& setting) {
  const bool endless = setting.peek().is(Value::Type::kString) && lower(setting.text()) == "infinite";
  const int64_t seconds = endless ? kNever : setting.integer();
  if (seconds < kNever) setting.refuse("must be a number of seconds, or -1 for never");
  return seconds;
}

bool says_yes(const Setting& setting) {
  const std::string word = lower(setting.text());
  return word == "yes" || word == "true";
}

// Of several partitions' times the longest counts.
void apply_times(const Times& times, model::SlurmNodeSet& node_set) {
  constexpr int64_t kLongestSuspend = 30 * 86400;
  constexpr int64_t kLongestBoot = 65535;
  if (times.resume > node_set.boot_timeout().seconds()) {
    node_set.mutable_boot_timeout()->set_seconds(std::min(times.resume, kLongestBoot));
  }
  if (times.suspend == kUnstated || node_set.max_dynamic_node_count() == 0 || node_set.never_suspend()) return;
  if (times.suspend == kNever || times.suspend > kLongestSuspend) {
    node_set.clear_suspend_time();
    node_set.set_never_suspend(true);
  } else {
    node_set.mutable_suspend_time()->set_seconds(
        std::max({times.suspend, node_set.suspend_time().seconds(), int64_t{1}}));
  }
}

// Returns whether it makes the partition the default, if it says.
std::optional<bool> read_conf(const Setting& conf, const std::string& path, model::SlurmPartition& partition,
                              Times& times) {
  std::optional<bool> is_default;
  for (const std::string& key : conf.keys()) {
    const Setting value = conf[key];
    const std::string name = lower(key);
    if (!value) continue;
    if (name == "default") {
      is_default = says_yes(value);
    } else if (name == "suspendtime") {
      times.suspend = read_seconds(value);
      if (partition.exclusive()) value.without_effect("the nodes of an exclusive partition go when their job ends");
    } else if (name == "resumetimeout") {
      times.resume = value.integer();
    } else if (name == "suspendtimeout") {
      value.without_effect("hostler sees for itself when a machine has gone");
    } else if (name == "powerdownonidle") {
      if (says_yes(value)) times.suspend = 1;
    } else if (name == "oversubscribe" && lower(value.text()) == "exclusive" && partition.exclusive()) {
      continue;
    } else if (is_hostlers_own(SettingScope::kPartition, key)) {
      value.unsupported(
          "hostler sets it itself; `hostler expand` prints a cluster file, which has keys for accounts and QOS");
    } else {
      // YAML reads a bare YES or NO as a bool.
      const bool is_bool = value.peek().is(Value::Type::kBool);
      value.fills(element(path + ".config", key));
      (*partition.mutable_config())[key] = is_bool ? (value.flag() ? "YES" : "NO") : value.text();
    }
  }
  return is_default;
}

Object read_partition(const Module& module, Draft& draft) {
  const std::string name = required(module["partition_name"]).text();
  if (!is_label(name) && !is_label(name + "x")) {
    module["partition_name"].refuse(quote(name) +
                                    " must be a lowercase letter, then lowercase letters, digits or hyphens");
  }
  List members;
  for (const Setting& node_set : module["nodeset"].items()) {
    members.push_back(node_set.value()["nodeset_name"]);
    if (node_set["node_count_static"].integer() > 0 && module["exclusive"].flag(true)) {
      module["exclusive"].refuse(
          fmt::format("an exclusive partition cannot have static nodes, and {} has some; set exclusive to false (it "
                      "defaults to true)",
                      node_set["nodeset_name"].text()));
    }
  }
  if (members.empty()) module.refuse("the partition has no node set; `use` a nodeset module");
  unsupported(module, "nodeset_tpu nodeset_dyn", "hostler has no TPU nodes, and none that register themselves");
  unsupported(module, "network_storage", "a partition mounts nothing; give it to its nodeset modules");
  enrol(name, module, draft.partitions);
  const Value partition = Object{{"partition_name", name},
                                 {"partition_nodeset", members},
                                 {"enable_job_exclusive", module["exclusive"].flag(true)}};
  const Value& node_sets = module["nodeset"].peek();
  return {{"partitions", List(1, partition)}, {"nodeset", node_sets}, {"nodeset_tpu", List()}, {"nodeset_dyn", List()}};
}

}  // namespace

void add_partition(const Draft::Member& member, Draft& draft) {
  const Module& module = member.module;
  model::SlurmOrchestrator& slurm = *draft.cluster.mutable_orchestrator()->mutable_slurm();
  const std::string path = element("orchestrator.slurm.partitions", slurm.partitions_size());
  module.makes(path);
  module["partition_name"].fills(path + ".id");
  model::SlurmPartition& partition = *slurm.add_partitions();
  partition.set_id(member.name);
  partition.set_exclusive(module["exclusive"].flag(true));

  Times times;
  if (const Setting& given = module["suspend_time"]) times.suspend = read_seconds(given);
  if (const Setting& given = module["resume_timeout"]) times.resume = given.integer();
  module["suspend_timeout"].without_effect("hostler sees for itself when a machine has gone");
  const bool is_default =
      read_conf(module["partition_conf"], path, partition, times).value_or(module["is_default"].flag());
  if (partition.exclusive()) {
    module["suspend_time"].without_effect("the nodes of an exclusive partition go when their job ends");
    times.suspend = kUnstated;
  }
  if (is_default && !slurm.default_partition().empty()) {
    draft.deployment.note("several partitions are marked as the default; as in Cluster Toolkit, the last by name is");
  }
  if (is_default) slurm.set_default_partition(std::max(slurm.default_partition(), member.name));

  std::set<std::string> members;
  for (const Setting& node_set : module["nodeset"].items()) members.insert(node_set["nodeset_name"].text());
  for (model::SlurmNodeSet& node_set : *slurm.mutable_node_sets()) {
    if (members.erase(node_set.id()) == 0) continue;
    partition.add_node_set_ids(node_set.id());
    apply_times(times, node_set);
  }
  if (!members.empty()) module["nodeset"].refuse("the controller does not get the node set " + quote(*members.begin()));
}

ModuleKind partition_kind() {
  return {
      .source = "community/modules/compute/schedmd-slurm-gcp-v6-partition",
      .inputs = words("partition_name partition_conf is_default exclusive resume_timeout suspend_time suspend_timeout"),
      .list_inputs = words("nodeset nodeset_tpu nodeset_dyn network_storage"),
      .outputs = words("partitions nodeset nodeset_tpu nodeset_dyn"),
      .must_be_used = true,
      .read = read_partition};
}

}  // namespace hostler::blueprint
