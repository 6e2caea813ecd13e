#include "spec/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "spec/names.h"

namespace hostler {
namespace {

using Config = google::protobuf::Map<std::string, std::string>;

// Keys in lower case, and what to do instead. A star stands for any ending.
struct Owned {
  std::string_view keys;
  std::string_view advice;
};

constexpr std::string_view kPlumbing = "the cluster would not work with another value";

const std::vector<Owned>& owned_by_cluster() {
  static const std::vector<Owned> table{
      {"clustername", "use name"},
      {"nodename nodeset downnodes grestypes maxnodecount", "use nodeSets"},
      {"partitionname", "use partitions"},
      {"prolog", "use prologBashScripts"},
      {"epilog", "use epilogBashScripts"},
      {"suspendtime", "use a node set's suspendTime"},
      {"suspendexc*", "use a node set's staticNodeCount"},
      {"resumetimeout", "use a node set's startupScriptTimeout"},
      {"include slurmctldhost slurmctldaddr slurmctldport slurmctldpidfile slurmctldlogfile controlmachine controladdr "
       "backup* slurmuser slurmduser slurmdport slurmdpidfile slurmdlogfile slurmdspooldir statesavelocation plugindir "
       "authtype authinfo credtype selecttype proctracktype taskplugin returntoservice resumeprogram resumefailprogram "
       "suspendprogram suspendtimeout prologslurmctld accountingstoragetype accountingstoragehost "
       "accountingstorageport "
       "accountingstorageuser accountingstoragepass accountingstoragebackuphost",
       kPlumbing}};
  return table;
}

std::vector<Owned> owned_by_partition(bool declares_accounting) {
  std::vector<Owned> table{{"partitionname", "use id"},
                           {"nodes", "use nodeSetIds"},
                           {"default", "use defaultPartition"},
                           {"suspendtime", "use a node set's suspendTime"},
                           {"resumetimeout suspendtimeout", kPlumbing}};
  // Without that, these name what was made with sacctmgr.
  if (declares_accounting) {
    table.insert(table.end(), {{"allowaccounts", "use the partition's allowAccounts"},
                               {"allowqos", "use the partition's allowQos"},
                               {"qos", "use the partition's qos"}});
  }
  return table;
}

const std::vector<Owned>& owned_by_node_set() {
  static const std::vector<Owned> table{
      {"cpus procs boards sockets* corespersocket threadspercore realmemory", "use machineType or shape"},
      {"gres", "use gpus"},
      {"nodename nodeaddr nodehostname bcastaddr port state reason", kPlumbing}};
  return table;
}

std::optional<std::string_view> advice_on(const std::string& key, const std::vector<Owned>& owned) {
  for (const Owned& entry : owned) {
    for (const std::string& name : split(entry.keys, ' ')) {
      if (name.ends_with('*') ? key.starts_with(name.substr(0, name.size() - 1)) : key == name) return entry.advice;
    }
  }
  return std::nullopt;
}

void check_config(const std::string& path, const Config& config, const std::vector<Owned>& owned, Checker& check) {
  constexpr size_t kLongestValue = 4096;
  Ids seen;
  for (const std::string& key : keys_of(config)) {
    const std::string where = element(path, key);
    const std::string value(trim(config.at(key)));
    if (!is_word(key, "")) {
      check.fault(where, fmt::format("{} is not a key of slurm.conf, which are letters and digits", quote(key)));
    } else if (const auto advice = advice_on(lower(key), owned)) {
      check.fault(where, fmt::format("hostler sets {} itself; {}", key, *advice));
    } else if (!seen.insert(lower(key)).second) {
      check.fault(where, fmt::format("{} is given twice; Slurm ignores letter case", key));
    } else if (value.empty()) {
      check.fault(where, "has no value");
    } else if (value.size() > kLongestValue || printable(value) != value ||
               value.find_first_of("\n\t\"\\#") != std::string::npos) {
      check.fault(where, fmt::format("{} must be one line of at most {} characters, without \" \\ or #", quote(value),
                                     kLongestValue));
    }
  }
}

}  // namespace

void check_settings(const model::Cluster& spec, Checker& check) {
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  check_config("orchestrator.slurm.config", slurm.config(), owned_by_cluster(), check);
  check_config("orchestrator.slurm.cloudConfig", slurm.cloud_config(), owned_by_cluster(), check);
  for (int i = 0; i < slurm.partitions_size(); ++i) {
    check_config(element("orchestrator.slurm.partitions", i) + ".config", slurm.partitions(i).config(),
                 owned_by_partition(spec.has_accounting()), check);
  }
  for (int i = 0; i < slurm.node_sets_size(); ++i) {
    check_config(element("orchestrator.slurm.nodeSets", i) + ".config", slurm.node_sets(i).config(),
                 owned_by_node_set(), check);
  }
}

bool is_hostlers_own(SettingScope scope, const std::string& key) {
  const auto& owned = scope == SettingScope::kCluster     ? owned_by_cluster()
                      : scope == SettingScope::kPartition ? owned_by_partition(true)
                                                          : owned_by_node_set();
  return advice_on(lower(key), owned).has_value();
}

Settings resolve_settings(const Config& config) {
  Settings settings;
  for (const std::string& key : keys_of(config)) {
    resolved::Setting& setting = *settings.Add();
    setting.set_key(key);
    setting.set_value(std::string(trim(config.at(key))));
  }
  return settings;
}

std::optional<std::string> find_setting(const Settings& settings, std::string_view key) {
  for (const resolved::Setting& setting : settings) {
    if (lower(setting.key()) == lower(key)) return setting.value();
  }
  return std::nullopt;
}

}  // namespace hostler
