#include "spec/warnings.h"

#include <fmt/core.h>

#include "spec/defaults.h"
#include "spec/health.h"
#include "spec/limits.h"
#include "spec/settings.h"

namespace hostler {
namespace {

// Whether the setting is given, and has this word in any letter case.
bool has_word(const Settings& settings, std::string_view key, std::string_view word) {
  return lower(find_setting(settings, key).value_or("")).find(word) != std::string::npos;
}

bool lacks_word(const Settings& settings, std::string_view key, std::string_view word) {
  return find_setting(settings, key) && !has_word(settings, key, word);
}

void warn_of_cluster(const resolved::Cluster& cluster, Strings& warnings) {
  const Settings& config = cluster.config();
  if (lacks_word(config, "SelectTypeParameters", "memory")) {
    warnings.emplace_back(
        "SelectTypeParameters without Memory cancels memory scheduling: --mem keeps no job off a full node.");
  }
  if (has_word(config, "PrologFlags", "nohold") && checks_before_jobs(cluster)) {
    warnings.emplace_back("PrologFlags NoHold lets a job start before the health checks of all its nodes have passed.");
  } else if (has_word(config, "PrologFlags", "nohold") && has_word(config, "PrologFlags", "deferbatch")) {
    warnings.emplace_back(
        "PrologFlags NoHold cancels DeferBatch: a batch script starts before every node's prolog has ended.");
  }
  const bool weights = std::ranges::any_of(
      config, [](const auto& setting) { return lower(setting.key()).starts_with("priorityweight"); });
  if (weights && has_word(config, "PriorityType", "basic")) {
    warnings.emplace_back("PriorityType priority/basic cancels the PriorityWeight settings.");
  }
}

void warn_of_accounting(const resolved::Cluster& cluster, Strings& warnings) {
  if (!cluster.has_accounting()) return;
  const Settings& config = cluster.config();
  const bool enforces =
      has_word(config, "AccountingStorageEnforce", "safe") || has_word(config, "AccountingStorageEnforce", "all");
  if (lacks_word(config, "AccountingStorageEnforce", "limits") && !enforces) {
    warnings.emplace_back("AccountingStorageEnforce without limits cancels every limit and budget.");
  }
  if (has_word(config, "PriorityType", "basic")) {
    warnings.emplace_back("PriorityType priority/basic cancels fair share and the priorities of QOS and accounts.");
  }
  for (const resolved::Qos& qos : cluster.accounting().qos()) {
    if (limits_from(qos.limits()).contains("preempt") && lacks_word(config, "PreemptType", "qos")) {
      warnings.push_back(
          fmt::format("A PreemptType other than preempt/qos cancels the preempt of QOS {}.", qos.name()));
    }
  }
  const bool priced =
      std::ranges::any_of(cluster.node_sets(), [](const auto& set) { return set.price_per_hour() > 0; });
  for (const resolved::Account& account : cluster.accounting().accounts()) {
    if (account.budget().amount() > 0 && !priced) {
      warnings.push_back(
          fmt::format("The budget of account {} is never spent: no node set has a pricePerHour.", account.name()));
    }
  }
}

void warn_of_partition(const resolved::Cluster& cluster, const resolved::Partition& partition, Strings& warnings) {
  const Settings& config = partition.config();
  if (find_setting(config, "DefMemPerCPU") && find_setting(config, "DefMemPerNode")) {
    warnings.push_back(fmt::format("In partition {}, DefMemPerCPU cancels DefMemPerNode.", partition.id()));
  }
  if (!partition.allow_accounts().empty() && find_setting(config, "DenyAccounts")) {
    warnings.push_back(fmt::format("In partition {}, allowAccounts cancels DenyAccounts.", partition.id()));
  }
  if (!partition.allow_qos().empty() && find_setting(config, "DenyQos")) {
    warnings.push_back(fmt::format("In partition {}, allowQos cancels DenyQos.", partition.id()));
  }
  if (lacks_word(config, "PreemptMode", "off") && has_word(cluster.config(), "PreemptType", "none")) {
    warnings.push_back(
        fmt::format("PreemptType preempt/none cancels the PreemptMode of partition {}.", partition.id()));
  }
}

}  // namespace

Strings setting_warnings(const resolved::Cluster& cluster) {
  Strings warnings;
  warn_of_cluster(cluster, warnings);
  warn_of_accounting(cluster, warnings);
  for (const resolved::Partition& partition : cluster.partitions()) warn_of_partition(cluster, partition, warnings);
  return warnings;
}

}  // namespace hostler
