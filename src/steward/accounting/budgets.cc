#include "steward/accounting/budgets.h"

#include <algorithm>
#include <chrono>

#include "spec/accounting_changes.h"

namespace hostler::steward {
namespace {

// A job's record may reach the database late, so the last minutes are read again each time.
constexpr int64_t kSettlingSeconds = 600;
// After a longer gap, slurmctld may still be sending the records that it kept meanwhile.
constexpr int64_t kLongestGapSeconds = 120;

Window between(std::chrono::sys_days first, std::chrono::sys_days next) {
  return {std::chrono::sys_seconds(first).time_since_epoch().count(),
          std::chrono::sys_seconds(next).time_since_epoch().count()};
}

void add_spending(const std::vector<slurm::JobRecord>& jobs, const std::string& cluster, const RateHistory& history,
                  Window window, std::map<std::string, double>& spending) {
  for (const slurm::JobRecord& job : jobs) {
    for (const auto& [id, charge] : charges_of(job, cluster, history, window)) spending[job.account] += charge.cost;
  }
}

}  // namespace

Window budget_period(model::Budget::Period period, int64_t now) {
  using namespace std::chrono;
  const sys_days today = floor<days>(sys_seconds(seconds(now)));
  const year_month_day date(today);
  const auto of_months = [&](unsigned length) {
    const year_month first = date.year() / month(((static_cast<unsigned>(date.month()) - 1) / length * length) + 1);
    return between(first / 1, (first + months(length)) / 1);
  };
  const sys_days monday = today - (weekday(today) - Monday);
  switch (period) {
    case model::Budget::DAY:
      return between(today, today + days(1));
    case model::Budget::WEEK:
      return between(monday, monday + days(7));
    case model::Budget::MONTH:
      return of_months(1);
    case model::Budget::QUARTER:
      return of_months(3);
    case model::Budget::YEAR:
      return of_months(12);
    default:
      return {0, INT64_MAX};
  }
}

std::vector<rpc::BudgetStatus> BudgetMeter::measure(const resolved::Cluster& cluster, const RateHistory& history,
                                                    int64_t now) {
  std::map<int64_t, Tally> tallies;
  int64_t unread_since = now;
  for (const resolved::Account& account : cluster.accounting().accounts()) {
    if (!account.has_budget()) continue;
    const int64_t start = budget_period(account.budget().period(), now).since;
    if (!tallies.contains(start)) tallies[start] = tallies_.contains(start) ? tallies_[start] : Tally{start};
    unread_since = std::min(unread_since, tallies[start].settled_until);
  }
  if (tallies.empty()) return {};

  const std::vector<slurm::JobRecord> jobs = read_jobs_(unread_since, now);
  const bool may_settle = now - std::exchange(last_measured_, now) <= kLongestGapSeconds;
  const Lineages lineages(cluster.accounting());
  std::map<int64_t, Spending> spent;
  for (auto& [start, tally] : tallies) {
    if (may_settle && now - kSettlingSeconds > tally.settled_until) {
      add_spending(jobs, cluster.name(), history, {tally.settled_until, now - kSettlingSeconds}, tally.settled);
      tally.settled_until = now - kSettlingSeconds;
    }
    Spending own = tally.settled;
    add_spending(jobs, cluster.name(), history, {tally.settled_until, now}, own);
    for (const auto& [account, cost] : own) {
      for (const std::string& above : lineages.of(account)) spent[start][above] += cost;
    }
  }
  tallies_ = std::move(tallies);

  std::vector<rpc::BudgetStatus> budgets;
  for (const resolved::Account& account : cluster.accounting().accounts()) {
    if (!account.has_budget()) continue;
    const Window period = budget_period(account.budget().period(), now);
    rpc::BudgetStatus& budget = budgets.emplace_back();
    budget.set_account(account.name());
    budget.set_amount(account.budget().amount());
    budget.set_spent(spent[period.since][account.name()]);
    budget.set_period(period_name(account.budget()));
    if (period.until != INT64_MAX) budget.mutable_period_end()->set_seconds(period.until);
    budget.set_exhausted(budget.spent() >= budget.amount());
  }
  return budgets;
}

}  // namespace hostler::steward
