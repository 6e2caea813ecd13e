#include "steward/figures/readings.h"

#include <algorithm>

#include "base/health_checks.h"
#include "base/text.h"
#include "steward/figures/metric_names.h"

namespace hostler::steward {
namespace {

using Node = rpc::Node;
using Labels = std::map<std::string, std::string>;

bool in_slurm_state(const Node& node, std::string_view state) {
  return std::ranges::find(node.slurm_states(), state) != node.slurm_states().end();
}

// The compute nodes of a cluster or a node set, summed.
class Load {
 public:
  void add(const Node& node) {
    if (node.state() == Node::UNPROVISIONED) return;
    count(node);
    if (node.state() != Node::ACTIVE && node.allocated_cpus() == 0) return;
    sum_.set_cpus(sum_.cpus() + node.cpus());
    sum_.set_allocated_cpus(sum_.allocated_cpus() + node.allocated_cpus());
    sum_.set_gpus(sum_.gpus() + node.gpus());
    sum_.set_allocated_gpus(sum_.allocated_gpus() + node.allocated_gpus());
    if (!node.has_gpu_use() || node.gpus() == 0) return;
    gpus_telling_ += node.gpus();
    gpu_use_ += static_cast<double>(node.gpu_use()) * node.gpus();
    sum_.set_gpu_use(gpu_use_ / gpus_telling_);
  }

  const rpc::Sample& sum() const { return sum_; }

 private:
  void count(const Node& node) {
    if (node.state() == Node::FAILED || node.state() == Node::REPAIRING || node.health() == Node::UNHEALTHY) {
      sum_.set_faulty_nodes(sum_.faulty_nodes() + 1);
    } else if (node.state() == Node::CREATING) {
      sum_.set_starting_nodes(sum_.starting_nodes() + 1);
    } else if (node.allocated_cpus() > 0) {
      sum_.set_busy_nodes(sum_.busy_nodes() + 1);
    } else if (node.state() == Node::DELETING || in_slurm_state(node, "DRAIN") || in_slurm_state(node, "DOWN")) {
      sum_.set_drained_nodes(sum_.drained_nodes() + 1);
    } else {
      sum_.set_idle_nodes(sum_.idle_nodes() + 1);
    }
  }

  rpc::Sample sum_;
  double gpus_telling_ = 0;
  double gpu_use_ = 0;
};

void add(rpc::Metrics& metrics, const std::string& name, const Labels& labels, double value) {
  rpc::Metrics::Series& series = *metrics.add_series();
  series.set_name(name);
  series.mutable_labels()->insert(labels.begin(), labels.end());
  series.set_value(value);
}

void add_node_counts(const std::string& set, const std::vector<const Node*>& nodes, rpc::Metrics& metrics) {
  const auto those_with = [&](auto field, auto value) {
    return static_cast<double>(std::ranges::count(nodes, value, field));
  };
  for (const Node::State state :
       {Node::CREATING, Node::ACTIVE, Node::REPAIRING, Node::FAILED, Node::DELETING, Node::UNPROVISIONED}) {
    add(metrics, "hostler_nodes", {{"node_set", set}, {"state", lower(Node::State_Name(state))}},
        those_with(&Node::state, state));
  }
  for (const Node::Health health : {Node::HEALTHY, Node::SUSPECT, Node::UNHEALTHY}) {
    add(metrics, "hostler_nodes_by_health", {{"node_set", set}, {"health", lower(Node::Health_Name(health))}},
        those_with(&Node::health, health));
  }
  add(metrics, "hostler_nodes_awaiting_capacity", {{"node_set", set}}, those_with(&Node::awaits_capacity, true));
}

void add_load(const std::string& set, const std::vector<const Node*>& nodes, rpc::Metrics& metrics) {
  Load load;
  for (const Node* node : nodes) load.add(*node);
  const rpc::Sample& sum = load.sum();
  for (const auto& [activity, count] : {std::pair{"busy", sum.busy_nodes()},
                                        {"idle", sum.idle_nodes()},
                                        {"starting", sum.starting_nodes()},
                                        {"faulty", sum.faulty_nodes()},
                                        {"drained", sum.drained_nodes()}}) {
    add(metrics, "hostler_nodes_by_activity", {{"node_set", set}, {"activity", activity}}, count);
  }
  const Labels labels{{"node_set", set}};
  add(metrics, "hostler_cpus", labels, sum.cpus());
  add(metrics, "hostler_cpus_allocated", labels, sum.allocated_cpus());
  add(metrics, "hostler_gpus", labels, sum.gpus());
  add(metrics, "hostler_gpus_allocated", labels, sum.allocated_gpus());
  if (sum.has_gpu_use()) add(metrics, "hostler_gpu_use_ratio", labels, sum.gpu_use() / 100);
}

void add_nodes(const rpc::ClusterStatus& status, rpc::Metrics& metrics) {
  std::map<std::string, std::vector<const Node*>> sets;
  for (const Node& node : status.nodes())
    sets[node.node_set().empty() ? lower(rpc::Role_Name(node.role())) : node.node_set()].push_back(&node);
  for (const auto& [set, nodes] : sets) {
    add_node_counts(set, nodes, metrics);
    if (!nodes.front()->node_set().empty()) add_load(set, nodes, metrics);
  }
}

void add_queue(const resolved::Cluster& cluster, QueueLengths queue, rpc::Metrics& metrics) {
  for (const resolved::Partition& partition : cluster.partitions()) queue.try_emplace(partition.id());
  for (const auto& [partition, length] : queue) {
    add(metrics, "hostler_jobs", {{"partition", partition}, {"state", "running"}}, static_cast<double>(length.running));
    add(metrics, "hostler_jobs", {{"partition", partition}, {"state", "waiting"}}, static_cast<double>(length.waiting));
  }
}

Strings fault_kinds(const resolved::MachineGroup& set) {
  using namespace checks;
  Strings kinds{kLost, kPreempted, kMaintenance, kUnresponsive, kReported, kBadHost, kMounts, kDisk, kRdma};
  if (set.shape().gpu_count() > 0) kinds.insert(kinds.end(), {kGpuCount, kGpuEcc, kGpuRemap, kGpuXid, kNvlink, kDcgm});
  for (const model::HealthScript& script : set.health().scripts()) kinds.push_back(script.name());
  return kinds;
}

// Prometheus sees no increase in a counter that starts at 1, so those that can be foreseen start at 0.
Counters::Counts with_zeros(const resolved::Cluster& cluster, Counters::Counts counts) {
  for (const resolved::MachineGroup& set : cluster.node_sets()) {
    for (const char* action : kRepairActions) counts.try_emplace({kRepairs, set.id(), action});
    for (const char* kind : kProviderErrorKinds) counts.try_emplace({kProviderErrors, set.id(), kind});
    for (const std::string& kind : fault_kinds(set)) counts.try_emplace({kFaults, set.id(), kind});
    counts.try_emplace({kBootCount, set.id(), ""});
  }
  return counts;
}

void add_counts(const Counters::Counts& counts, rpc::Metrics& metrics) {
  const auto count_of = [&](const Counters::Key& key) { return counts.contains(key) ? counts.at(key) : 0; };
  for (const auto& [key, count] : counts) {
    const auto& [name, set, other] = key;
    if (name == kRepairs) add(metrics, name, {{"node_set", set}, {"action", other}}, count);
    if (name == kFaults || name == kProviderErrors) add(metrics, name, {{"node_set", set}, {"kind", other}}, count);
    if (name != kBootCount) continue;
    for (const int bound : kBootBounds) {
      const std::string le = std::to_string(bound);
      add(metrics, kBootBuckets, {{"node_set", set}, {"le", le}}, count_of({kBootBuckets, set, le}));
    }
    add(metrics, kBootBuckets, {{"node_set", set}, {"le", "+Inf"}}, count);
    add(metrics, kBootSum, {{"node_set", set}}, count_of({kBootSum, set, ""}));
    add(metrics, kBootCount, {{"node_set", set}}, count);
  }
}

}  // namespace

QueueLengths queue_lengths(const slurm::JobRows& queue) {
  QueueLengths lengths;
  for (const rpc::JobRow& job : queue) {
    if (job.phase() == rpc::JobRow::PAST) continue;
    QueueLength& length = lengths[job.partition().substr(0, job.partition().find(','))];
    (job.phase() == rpc::JobRow::RUNNING ? length.running : length.waiting) += job.tasks();
  }
  return lengths;
}

rpc::Sample sample_of(const rpc::ClusterStatus& status, const QueueLengths& queue, int64_t now) {
  Load load;
  for (const Node& node : status.nodes()) {
    if (!node.node_set().empty()) load.add(node);
  }
  rpc::Sample sample = load.sum();
  sample.mutable_time()->set_seconds(now);
  for (const auto& [partition, length] : queue) {
    sample.set_running_jobs(sample.running_jobs() + static_cast<double>(length.running));
    sample.set_waiting_jobs(sample.waiting_jobs() + static_cast<double>(length.waiting));
  }
  return sample;
}

rpc::Metrics metrics_of(const Readings& readings) {
  rpc::Metrics metrics;
  add(metrics, "hostler_slurm_up", {}, readings.status.slurm_ready() ? 1 : 0);
  add_nodes(readings.status, metrics);
  if (readings.queue) add_queue(readings.cluster, *readings.queue, metrics);
  add_counts(with_zeros(readings.cluster, readings.counts), metrics);
  if (readings.goodput) add(metrics, "hostler_goodput_ratio", {}, readings.goodput->share());
  for (const rpc::BudgetStatus& budget : readings.status.budgets()) {
    add(metrics, "hostler_budget_spent_ratio", {{"account", budget.account()}},
        budget.amount() > 0 ? budget.spent() / budget.amount() : 1);
  }
  return metrics;
}

}  // namespace hostler::steward
