#include "api/monitoring/exposition.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"

namespace hostler::api {
namespace {

struct Family {
  const char* type;
  const char* help;
};

const std::map<std::string, Family>& families() {
  static const std::map<std::string, Family> table{
      {"hostler_cluster_up", {"gauge", "Whether the cluster's steward answered."}},
      {"hostler_cluster_changing", {"gauge", "Whether the cluster is being created, updated, started or deleted."}},
      {"hostler_slurm_up", {"gauge", "Whether slurmctld answers, with its accounting in order."}},
      {"hostler_nodes", {"gauge", "Machines by state."}},
      {"hostler_nodes_by_health", {"gauge", "Machines by what their checks found."}},
      {"hostler_nodes_by_activity", {"gauge", "Compute nodes that have or need a machine, by what they do."}},
      {"hostler_nodes_awaiting_capacity", {"gauge", "Nodes for which no machine is to be had."}},
      {"hostler_jobs", {"gauge", "Running and waiting jobs. Each task of an array counts."}},
      {"hostler_cpus", {"gauge", "CPUs of the nodes in service."}},
      {"hostler_cpus_allocated", {"gauge", "CPUs that jobs hold."}},
      {"hostler_gpus", {"gauge", "GPUs of the nodes in service."}},
      {"hostler_gpus_allocated", {"gauge", "GPUs that jobs hold."}},
      {"hostler_gpu_use_ratio", {"gauge", "How busy the GPUs were at their last check, from 0 to 1."}},
      {"hostler_goodput_ratio", {"gauge", "The share of the last day's allocated GPU time that faults did not waste."}},
      {"hostler_budget_spent_ratio", {"gauge", "The share of an account's budget that is spent."}},
      {"hostler_node_boot_seconds", {"histogram", "From the start of a machine until it is in service."}},
      {"hostler_faults_total", {"counter", "Faults of machines, by the check that failed or other cause."}},
      {"hostler_repairs_total", {"counter", "Restarts, reboots and replacements of faulty nodes."}},
      {"hostler_provider_errors_total", {"counter", "Requests to the provider that failed, one for each machine."}},
  };
  return table;
}

// A histogram's series have a word more than its name.
std::string family_of(const std::string& series) {
  return families().contains(series) ? series : series.substr(0, series.rfind('_'));
}

std::string line_of(const ClusterRef& cluster, const rpc::Metrics::Series& series) {
  std::map<std::string, std::string> labels{
      {"cluster", cluster.name}, {"location", cluster.location}, {"project", cluster.project}};
  labels.insert(series.labels().begin(), series.labels().end());
  Strings pairs;
  for (const auto& [name, value] : labels) {
    const std::string escaped = replace_all(replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
    pairs.push_back(fmt::format("{}=\"{}\"", name, escaped));
  }
  return fmt::format("{}{{{}}} {}\n", series.name(), join(pairs, ","), series.value());
}

}  // namespace

std::string exposition(const std::vector<ClusterMetrics>& clusters) {
  std::map<std::string, std::string> lines;
  for (const auto& [cluster, metrics] : clusters) {
    for (const rpc::Metrics::Series& series : metrics.series())
      lines[family_of(series.name())] += line_of(cluster, series);
  }
  std::string text;
  for (const auto& [name, family] : families()) {
    if (lines.contains(name))
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{3}", name, family.help, family.type, lines.at(name));
  }
  return text;
}

}  // namespace hostler::api
