#include "steward/accounting/costs.h"

#include <algorithm>

#include "spec/limits.h"

namespace hostler::steward {
namespace {

double hours_in(Window window) { return static_cast<double>(std::max<int64_t>(0, window.until - window.since)) / 3600; }

Window overlap(Window a, Window b) { return {std::max(a.since, b.since), std::min(a.until, b.until)}; }

// The first rate stands in for any earlier time.
std::vector<Rate>::const_iterator rate_at(const std::vector<Rate>& rates, int64_t time) {
  const auto later = std::ranges::upper_bound(rates, time, {}, &Rate::since);
  return later == rates.begin() ? later : later - 1;
}

template <typename Nodes>
Charge integrate(const std::vector<Rate>& rates, Window window, const Nodes& nodes) {
  Charge charge;
  for (auto rate = rate_at(rates, window.since); rate != rates.end() && rate->since < window.until; ++rate) {
    const Window span{rate->since, rate + 1 == rates.end() ? INT64_MAX : (rate + 1)->since};
    const double node_hours = hours_in(overlap(window, span)) * nodes(*rate);
    charge.node_hours += node_hours;
    charge.cost += node_hours * rate->price_per_hour;
  }
  return charge;
}

double fraction(double part, double whole) { return whole > 0 ? std::min(1.0, part / whole) : 0; }

void add_job(const slurm::JobRecord& job, double hours, double cost, rpc::UserUsage& sum) {
  sum.set_jobs(sum.jobs() + 1);
  sum.set_cpu_hours(sum.cpu_hours() + (job.cpus * hours));
  sum.set_gpu_hours(sum.gpu_hours() + (job.gpus * hours));
  sum.set_cost(sum.cost() + cost);
}

void add_node_set(const std::string& id, Charge all, Charge used, rpc::Usage& usage) {
  if (all.node_hours == 0 && used.node_hours == 0) return;
  rpc::NodeSetUsage& row = *usage.add_node_sets();
  row.set_id(id);
  row.set_node_hours(all.node_hours);
  row.set_cost(all.cost);
  // Jobs that fill different resources of one node pay for more than the node.
  row.set_idle_node_hours(std::max(0.0, all.node_hours - used.node_hours));
  row.set_idle_cost(std::max(0.0, all.cost - used.cost));
}

}  // namespace

std::map<std::string, Charge> charges_of(const slurm::JobRecord& job, const std::string& cluster,
                                         const RateHistory& history, Window window) {
  std::map<std::string, int> nodes;
  double cpus = 0;
  double memory_mib = 0;
  double gpus = 0;
  for (const std::string& node : job.nodes) {
    auto rates = history.find(host_key(node));
    if (rates == history.end()) rates = history.find(node_set_of(cluster, node));
    if (rates == history.end()) continue;
    ++nodes[rates->first];
    const Rate& shape = *rate_at(rates->second, job.start);
    cpus += shape.cpus;
    memory_mib += shape.memory_mib;
    gpus += shape.gpus;
  }
  // Slurm records only a job's sums, so it has the same share of each of its nodes.
  const double share =
      std::max({fraction(job.cpus, cpus), fraction(job.memory_mib, memory_mib), fraction(job.gpus, gpus)});
  std::map<std::string, Charge> charges;
  for (const auto& [id, count] : nodes) {
    charges[id] = integrate(history.at(id), overlap(window, {job.start, job.end}),
                            [held = share * count](const Rate&) { return held; });
  }
  return charges;
}

Lineages::Lineages(const resolved::Accounting& accounting) {
  for (const resolved::Account& account : accounting.accounts()) {
    if (account.parent() != kRootAccount) parents_[account.name()] = account.parent();
  }
}

Strings Lineages::of(const std::string& account) const {
  Strings line{account};
  while (parents_.contains(line.back())) line.push_back(parents_.at(line.back()));
  return line;
}

rpc::Usage summarise_usage(const std::vector<slurm::JobRecord>& jobs, const resolved::Cluster& cluster,
                           const RateHistory& history, Window window) {
  const Lineages lineages(cluster.accounting());
  std::map<std::pair<std::string, std::string>, rpc::UserUsage> sums;
  const std::map<std::string, std::string> host_sets = node_sets_of_hosts(history, cluster);
  const auto add_to_set = [&](std::map<std::string, Charge>& sets, const std::string& key, Charge charge) {
    Charge& sum = sets[host_sets.contains(key) ? host_sets.at(key) : key];
    sum.cost += charge.cost;
    sum.node_hours += charge.node_hours;
  };
  std::map<std::string, Charge> used;
  for (const slurm::JobRecord& job : jobs) {
    if (job.end < window.since || job.start > window.until) continue;
    double cost = 0;
    for (const auto& [id, charge] : charges_of(job, cluster.name(), history, window)) {
      cost += charge.cost;
      add_to_set(used, id, charge);
    }
    const double hours = hours_in(overlap(window, {job.start, job.end}));
    // Slurm gives no account to the job of a login that it does not know.
    const std::string account = job.account.empty() ? "(none)" : job.account;
    add_job(job, hours, cost, sums[{account, job.user.empty() ? "(unknown)" : job.user}]);
    for (const std::string& above : lineages.of(account)) add_job(job, hours, cost, sums[{above, ""}]);
  }

  rpc::Usage usage;
  usage.mutable_since()->set_seconds(window.since);
  usage.mutable_until()->set_seconds(window.until);
  for (auto& [who, sum] : sums) {
    sum.set_account(who.first);
    sum.set_user(who.second);
    *(who.second.empty() ? usage.add_accounts() : usage.add_users()) = sum;
  }
  std::map<std::string, Charge> all;
  for (const auto& [key, rates] : history) {
    add_to_set(all, key, integrate(rates, window, [](const Rate& rate) { return rate.machines; }));
  }
  for (const auto& [id, charge] : all) add_node_set(id, charge, used[id], usage);
  return usage;
}

}  // namespace hostler::steward
