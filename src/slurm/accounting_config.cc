#include "slurm/accounting_config.h"

#include <algorithm>
#include <set>

#include "spec/limits.h"
#include "spec/machines.h"

namespace hostler::slurm {

Strings accounting_lines(const resolved::Cluster& cluster) {
  if (!cluster.has_accounting()) return {"AccountingStorageTRES=gres/gpu"};
  // Every type is tracked, so that a new limit on one restarts nothing.
  std::set<std::string> tres{"gres/gpu"};
  for (const std::string& type : gpu_types(cluster)) tres.insert("gres/gpu:" + type);
  Strings lines{
      "AccountingStorageTRES=" + join(tres, ","),
      "AccountingStorageEnforce=associations,limits,qos,safe",
      "PriorityType=priority/multifactor",
      // What the administrator ranks comes first, then past use, and waiting breaks ties.
      "PriorityWeightQOS=100000",
      "PriorityWeightAssoc=10000",
      "PriorityWeightPartition=10000",
      "PriorityWeightFairshare=10000",
      "PriorityWeightAge=1000",
  };
  const auto preempts = [](const resolved::Qos& qos) { return limits_from(qos.limits()).contains("preempt"); };
  if (std::ranges::any_of(cluster.accounting().qos(), preempts)) {
    lines.insert(lines.end(), {"PreemptType=preempt/qos", "PreemptMode=REQUEUE"});
  }
  return lines;
}

Strings partition_rules(const resolved::Partition& partition) {
  Strings rules;
  if (!partition.allow_accounts().empty()) rules.push_back("AllowAccounts=" + join(partition.allow_accounts(), ","));
  if (!partition.allow_qos().empty()) rules.push_back("AllowQos=" + join(partition.allow_qos(), ","));
  if (!partition.qos().empty()) rules.push_back("QOS=" + partition.qos());
  return rules;
}

Strings partition_qos_command(const resolved::Cluster& cluster) {
  constexpr const char* kScript = R"sh(set -e
known=$(sacctmgr -nP show qos format=Name)
for qos; do
  echo "$known" | grep -qxF -- "$qos" || sacctmgr -i add qos "name=$qos"
done
)sh";
  std::set<std::string> names;
  for (const resolved::Partition& partition : cluster.partitions()) {
    names.insert(partition.allow_qos().begin(), partition.allow_qos().end());
    if (!partition.qos().empty()) names.insert(partition.qos());
  }
  if (names.empty()) return {};
  Strings command{"sh", "-c", kScript, "sh"};
  command.insert(command.end(), names.begin(), names.end());
  return command;
}

}  // namespace hostler::slurm
