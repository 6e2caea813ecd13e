#include "steward/places/explain_places.h"

#include <fmt/core.h>

#include <set>

#include "base/time.h"
#include "slurm/queue.h"
#include "spec/hostlist.h"
#include "spec/machines.h"
#include "spec/places.h"

namespace hostler::steward {
namespace {

// The nodes that the job has or, while it waits, could get.
std::set<std::string> nodes_for(const slurm::JobDetail& job, const resolved::Cluster& cluster) {
  if (job.state != "PENDING") {
    const Strings own = expand_hostlist(job.nodes);
    return {own.begin(), own.end()};
  }
  std::set<std::string> nodes;
  const Strings ids = split(job.partition, ',');
  const std::vector<MachineSlot> slots = machine_slots(cluster);
  for (const resolved::Partition& partition : cluster.partitions()) {
    if (std::ranges::count(ids, partition.id()) == 0) continue;
    for (const MachineSlot& slot : slots) {
      if (in_partition(slot, partition)) nodes.insert(slot.name);
    }
  }
  return nodes;
}

bool waits_for_nodes(const slurm::JobDetail& job) {
  return job.state == "PENDING" && (job.reason.starts_with("ReqNodeNotAvail") || job.reason == "Resources" ||
                                    job.reason.starts_with("Nodes required"));
}

}  // namespace

void add_node_place(const rpc::Node& node, const std::string& cluster, rpc::Explanation& answer) {
  if (!has_role(node, rpc::COMPUTE) && !node.has_maintenance_time()) return;
  if (node.has_place()) answer.add_details(fmt::format("It is in {}.", describe_place(node.place())));
  if (!node.has_maintenance_time()) return;
  answer.add_details(fmt::format("Host maintenance stops it at {}, and it is then made again.{}",
                                 format_time(node.maintenance_time().seconds()),
                                 has_role(node, rpc::COMPUTE) ? " It takes only jobs that end before." : ""));
  if (answer.remedy().empty())
    answer.set_remedy(fmt::format("To have a new machine sooner: hostler nodes replace {} {}", cluster, node.name()));
}

void add_job_maintenance(const slurm::JobDetail& job, const rpc::ClusterStatus& status,
                         const resolved::Cluster& cluster, int64_t now, rpc::Explanation& answer) {
  const bool waits = waits_for_nodes(job);
  if ((!waits && job.state != "RUNNING") || std::ranges::none_of(status.nodes(), &rpc::Node::has_maintenance_time))
    return;
  const int64_t limit = slurm::parse_time_limit(job.time_limit);
  const int64_t end = limit == 0 ? INT64_MAX : (waits ? now : job.start_time) + limit;
  const std::set<std::string> candidates = nodes_for(job, cluster);
  Strings nodes;
  int64_t first = INT64_MAX;
  for (const rpc::Node& node : status.nodes()) {
    if (!node.has_maintenance_time() || node.maintenance_time().seconds() >= end || !candidates.contains(node.name()))
      continue;
    nodes.push_back(node.name());
    first = std::min(first, node.maintenance_time().seconds());
  }
  if (nodes.empty()) return;
  const std::string fact = fmt::format("Host maintenance stops {} {} {}", compress_hostlist(nodes),
                                       nodes.size() == 1 ? "at" : "from", format_time(first));
  if (!waits) {
    answer.add_details(fact + ". A batch job that still runs there then is requeued, and any other ends.");
    return;
  }
  answer.add_details(
      fmt::format("{}, and the job {}.", fact, limit == 0 ? "has no time limit" : "would not end by then"));
  // With another reason, Slurm has found enough other nodes, which are busy.
  if (!job.reason.starts_with("ReqNodeNotAvail") && !job.reason.starts_with("Nodes required")) return;
  answer.set_summary(fmt::format("Job {} of {} waits: it would not end before host maintenance of nodes that it needs.",
                                 job.id, job.user));
  const int64_t minutes = ((first - now) / 60) - 1;
  answer.set_remedy(minutes < 1
                        ? "It starts by itself afterwards."
                        : fmt::format("It starts by itself afterwards. If {} are enough for it: scontrol update "
                                      "job={} timelimit={}",
                                      counted(minutes, "minute"), job.id, minutes));
}

}  // namespace hostler::steward
