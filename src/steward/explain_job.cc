#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "spec/hostlist.h"
#include "spec/machines.h"
#include "steward/explain.h"

namespace hostler::steward {
namespace {

struct Meaning {
  std::string_view reason;
  std::string_view cause;
  // JOB stands for the job's id.
  std::string_view remedy;
};

// By the start of Slurm's reason.
const std::vector<Meaning>& meanings() {
  static const std::vector<Meaning> table{
      {"None", "the scheduler has not looked at it yet", ""},
      {"Resources", "the nodes that fit it are busy or out of service", ""},
      {"Priority", "jobs of higher priority are ahead of it", "`sprio` shows the priorities."},
      {"DependencyNeverSatisfied", "it depends on a job that ended the wrong way", "Cancel it: scancel JOB"},
      {"Dependency", "it depends on another job", ""},
      {"BeginTime", "it may not start before its begin time; a requeued job rests for two minutes",
       "To start it now: scontrol update job=JOB starttime=now"},
      {"Cleaning", "it was requeued a moment ago, and its last start is being cleared away", ""},
      {"JobHeld", "it is held", "To release it: scontrol release JOB"},
      {"launch failed", "it could not be launched, and is held", "To release it: scontrol release JOB"},
      {"PartitionTimeLimit", "it asks for more time than its partition allows",
       "scontrol update job=JOB timelimit=..."},
      {"PartitionNodeLimit", "it asks for more nodes than its partition has or allows",
       "Ask for fewer, or add nodes in the file."},
      {"PartitionConfig", "it asks for more resources or time than its partition has or allows",
       "Ask for less, or change the partition in the file."},
      {"Partition", "its partition is closed", ""},
      {"BadConstraints", "no node has what it asks for", "Cancel it and ask for less: scancel JOB"},
      {"ReqNodeNotAvail", "nodes that it needs are out of service", ""},
      {"Nodes required", "nodes that it needs are out of service", ""},
      {"NodeDown", "a node that it needs is down", ""},
      {"InvalidAccount", "its user is no longer in its account",
       "Put the account back in the file, or cancel the job."},
      {"AccountNotAllowed", "its partition does not allow its account",
       "Use another partition, or change its allowAccounts in the file."},
      {"Job's account not permitted", "its partition does not allow its account",
       "Use another partition, or change its allowAccounts in the file."},
      {"InvalidQOS", "its user may no longer use its QOS", "Allow the QOS in the file, or cancel the job."},
      {"JobArrayTaskLimit", "its array runs as many tasks as it may", ""},
      {"Licenses", "the licences that it needs are in use", ""},
      {"Reservation", "its reservation has not begun", ""}};
  return table;
}

// The cluster file's key for scontrol's name: MaxTRESPU is maxTresPerUser.
std::string file_key(const std::string& name) {
  std::string key = replace_all(name, "TRES", "Tres");
  for (const auto& [ending, words] :
       {std::pair{"PU", "PerUser"}, {"PA", "PerAccount"}, {"PJ", "PerJob"}, {"PN", "PerNode"}}) {
    if (key.ends_with(ending)) key = key.substr(0, key.size() - 2) + words;
  }
  key = replace_all(key, "WallPerJob", "Wall");
  return lower(key.substr(0, 1)) + key.substr(1);
}

std::string request_for(const slurm::LimitUse& limit, const slurm::JobDetail& job) {
  if (limit.name.find("Wall") != std::string::npos) return "a time limit of " + job.time_limit;
  for (const std::string& item : split(job.tres, ',')) {
    if (item.starts_with(limit.resource + "=")) return item;
  }
  return limit.resource.empty() ? "one more" : job.tres;
}

// A spent budget is enforced as a limit of 0 on the job's account or one above it.
bool explain_budget(const JobFacts& facts, rpc::Explanation& answer) {
  if (!facts.job.reason.starts_with("AssocGrp") && facts.job.reason != "None") return false;
  const auto spent = std::ranges::find_if(facts.budgets, [&](const rpc::BudgetStatus& budget) {
    return budget.exhausted() &&
           std::ranges::count(facts.limits, "account " + budget.account(), &slurm::LimitUse::owner) > 0;
  });
  if (spent == facts.budgets.end()) return false;
  answer.set_summary(fmt::format("Job {} of {} waits: account {} has spent its budget.", facts.job.id, facts.job.user,
                                 spent->account()));
  answer.add_details(fmt::format("It has spent {:.2f} of {:.2f} {}.", spent->spent(), spent->amount(),
                                 spent->has_period_end() ? "this " + spent->period() : "in all"));
  answer.set_remedy(
      spent->has_period_end()
          ? fmt::format("It starts with the next period, at {}, or when you raise the amount in the file and deploy.",
                        format_time(spent->period_end().seconds()))
          : "It starts when you raise the amount in the file and deploy.");
  return true;
}

bool explain_limits(const JobFacts& facts, rpc::Explanation& answer) {
  Strings owners;
  for (const slurm::LimitUse& limit : facts.limits) {
    if (!slurm::explains(limit, facts.job.reason)) continue;
    owners.push_back(limit.owner);
    const std::string amount = limit.resource.empty() ? limit.limit : limit.resource + "=" + limit.limit;
    const char* unit = limit.name.find("Wall") != std::string::npos ? " minutes" : limit.resource == "mem" ? " MB" : "";
    answer.add_details(fmt::format("{} has {} {}{}{}; the job asks for {}.", limit.owner, file_key(limit.name), amount,
                                   unit, limit.used.empty() ? "" : fmt::format(", with {} in use", limit.used),
                                   request_for(limit, facts.job)));
  }
  if (owners.empty()) return false;
  answer.set_summary(
      fmt::format("Job {} of {} waits: it would pass a limit of {}.", facts.job.id, facts.job.user, owners.front()));
  answer.set_remedy(
      "It starts when the use falls far enough. Otherwise ask for less, or raise the limit in the file and deploy.");
  return true;
}

// Slurm goes on giving its last reason after an update has left a job no place to run.
std::string partition_trouble(const JobFacts& facts) {
  const std::string& id = facts.job.partition;
  if (std::ranges::count(facts.cluster.held_partitions(), id) > 0)
    return fmt::format("an update removes partition {}", id);
  const int size = partition_size(facts.cluster, id);
  for (const std::string& item : split(facts.job.tres, ',')) {
    if (item.starts_with("node=") && id.find(',') == std::string::npos &&
        parse_int(item.substr(5)).value_or(0) > size) {
      return fmt::format("partition {} has only {}", id, counted(size, "node"));
    }
  }
  return {};
}

void explain_waiting(const JobFacts& facts, rpc::Explanation& answer) {
  const slurm::JobDetail& job = facts.job;
  const auto meaning =
      std::ranges::find_if(meanings(), [&](const Meaning& entry) { return job.reason.starts_with(entry.reason); });
  const bool known = meaning != meanings().end();
  answer.set_summary(fmt::format("Job {} of {} waits: {}.", job.id, job.user, known ? meaning->cause : job.reason));
  if (known) answer.set_remedy(replace_all(meaning->remedy, "JOB", job.id));
  if (const std::string cause = partition_trouble(facts); !cause.empty()) {
    answer.set_summary(fmt::format("Job {} of {} cannot start: {}.", job.id, job.user, cause));
    answer.set_remedy(
        fmt::format("Move it (scontrol update job={} partition=...), cancel it, or change the file.", job.id));
  }
  answer.add_details(
      fmt::format("It asks for {} in partition {}, with the time limit {}.", job.tres, job.partition, job.time_limit));
  if (job.reason.starts_with("Dependency")) answer.add_details(fmt::format("Its dependency is {}.", job.dependency));
  if (job.start_time > 0)
    answer.add_details(fmt::format("Slurm expects it to start at {}.", format_time(job.start_time)));
}

bool lacks_nodes(const slurm::JobDetail& job) {
  const auto because = [&](const char* reason) { return job.reason.starts_with(reason); };
  return job.state == "CONFIGURING" ||
         (job.state == "PENDING" && (because("Resources") || because("ReqNodeNotAvail") || because("Nodes required") ||
                                     because("NodeDown") || because("None") || because("Cleaning")));
}

void add_nodes(const JobFacts& facts, rpc::Explanation& answer) {
  if (facts.nodes.empty()) return;
  const rpc::Explanation first = explain_node(facts.nodes.front(), facts.cluster.name());
  answer.add_details(first.summary());
  for (const std::string& detail : first.details()) answer.add_details(detail);
  answer.set_boot_log(first.boot_log());
  if (!first.remedy().empty()) answer.set_remedy(first.remedy());
  Strings others;
  Strings fallen_back;
  for (size_t i = 1; i < facts.nodes.size(); ++i) {
    const rpc::Node& node = facts.nodes[i].node;
    (node.fallback().empty() ? others : fallen_back).push_back(node.name());
  }
  if (!fallen_back.empty()) answer.add_details(fmt::format("Also on a fallback: {}.", compress_hostlist(fallen_back)));
  if (!others.empty())
    answer.add_details(fmt::format("Also in trouble or on their way: {}.", compress_hostlist(others)));
}

}  // namespace

std::vector<const rpc::Node*> nodes_that_matter(const slurm::JobDetail& job, const rpc::ClusterStatus& status,
                                                const resolved::Cluster& cluster, const Records& records) {
  std::set<std::string> node_sets;
  std::set<std::string> own;
  if (job.state == "PENDING") {
    const Strings ids = split(job.partition, ',');
    for (const resolved::Partition& partition : cluster.partitions()) {
      if (std::ranges::find(ids, partition.id()) == ids.end()) continue;
      if (!partition.chooses_nodes())
        node_sets.insert(partition.node_set_ids().begin(), partition.node_set_ids().end());
      own.insert(partition.nodes().begin(), partition.nodes().end());
    }
  } else {
    for (const std::string& name : expand_hostlist(job.nodes)) own.insert(name);
  }
  std::vector<const rpc::Node*> nodes;
  for (const rpc::Node& node : status.nodes()) {
    const bool fine = (node.state() == rpc::Node::ACTIVE || node.state() == rpc::Node::UNPROVISIONED) &&
                      node.slurm_reason().empty() && !node.awaits_capacity() &&
                      (node.fallback().empty() || job.state == "PENDING") &&
                      (!records.contains(node.name()) || records.at(node.name()).failures() == 0);
    if (!fine && (node_sets.contains(node.node_set()) || own.contains(node.name()))) nodes.push_back(&node);
  }
  std::ranges::stable_partition(nodes, [](const rpc::Node* node) { return !node->fallback().empty(); });
  std::ranges::stable_partition(nodes, &rpc::Node::awaits_capacity);
  std::ranges::stable_partition(nodes, [](const rpc::Node* node) { return node->state() == rpc::Node::FAILED; });
  return nodes;
}

rpc::Explanation explain_job(const JobFacts& facts) {
  const slurm::JobDetail& job = facts.job;
  rpc::Explanation answer;
  answer.set_subject(job.id);
  answer.set_state(job.state);
  if (job.reason != "None") answer.set_slurm_reason(job.reason);
  if (job.state == "PENDING") {
    if (explain_budget(facts, answer) || explain_limits(facts, answer)) return answer;
    explain_waiting(facts, answer);
  } else if (job.state == "CONFIGURING") {
    answer.set_summary(
        fmt::format("Job {} of {} has its nodes, {}, and waits for them to boot.", job.id, job.user, job.nodes));
  } else if (job.state == "RUNNING" || job.state == "COMPLETING" || job.state == "SUSPENDED") {
    answer.set_summary(fmt::format("Job {} of {} is {} on {}, since {}.", job.id, job.user, lower(job.state), job.nodes,
                                   format_time(job.start_time)));
  } else {
    answer.set_summary(
        fmt::format("Job {} of {} has ended as {}, with exit code {}.", job.id, job.user, job.state, job.exit_code));
    if (job.state == "TIMEOUT")
      answer.set_remedy(fmt::format("Its time limit was {}. Ask for more with --time.", job.time_limit));
    if (job.state != "NODE_FAIL") return answer;
    answer.add_details("A node that it had went down, or an update removed a node or partition that it needed.");
    answer.set_remedy(fmt::format("`hostler events {}` shows what happened then.", facts.cluster.name()));
  }
  if (!facts.nodes.empty() && facts.nodes.front().node.awaits_capacity() && lacks_nodes(job)) {
    answer.set_summary(fmt::format("Job {} of {} waits: no machine is to be had yet for node set {}.", job.id, job.user,
                                   facts.nodes.front().node.node_set()));
    answer.clear_remedy();
  }
  add_nodes(facts, answer);
  return answer;
}

}  // namespace hostler::steward
