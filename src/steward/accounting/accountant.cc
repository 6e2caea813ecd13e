#include "steward/accounting/accountant.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/log.h"
#include "steward/accounting/goodput.h"

namespace hostler::steward {
namespace {

constexpr Duration kCheckInterval = 10s;
constexpr Duration kRetryInterval = 1s;
// slurmdbd may just be restarting.
constexpr int kFailuresBorne = 3;
constexpr int64_t kHeartbeatSeconds = 60;

}  // namespace

Accountant::Accountant(State& state, Doorbell& loop) : state_(state), loop_(loop), history_(state.rates()) {
  // The agent restarts a steward within seconds, so a long silence means that the cluster was off.
  const int64_t last_seen = state.rates_valid_until();
  for (auto& [id, rates] : history_) {
    if (rates.back().machines == 0 || unix_seconds() - last_seen < 3 * kHeartbeatSeconds) continue;
    Rate off = rates.back();
    off.since = std::max(off.since, last_seen);
    off.machines = 0;
    rates.push_back(off);
    unsaved_rates_[id].push_back(off);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Accountant::~Accountant() {
  thread_.request_stop();
  doorbell_.ring();
}

void Accountant::observe(std::shared_ptr<const resolved::Cluster> cluster, bool slurm_is_up,
                         const Strings& running_machines) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, rate] : new_rates(history_, *cluster, running_machines, unix_seconds())) {
    history_[id].push_back(rate);
    unsaved_rates_[id].push_back(rate);
  }
  if (slurm_is_up && (!slurm_is_up_ || cluster->generation() != cluster_->generation())) doorbell_.ring();
  cluster_ = std::move(cluster);
  slurm_is_up_ = slurm_is_up;
}

bool Accountant::report(rpc::ClusterStatus& status) {
  const std::scoped_lock lock(mutex_);
  status.mutable_budgets()->Assign(findings_.budgets.begin(), findings_.budgets.end());
  status.mutable_undeclared()->Assign(findings_.outcome.undeclared.begin(), findings_.outcome.undeclared.end());
  if (findings_.tried_generation == status.generation() && !findings_.outcome.problem.empty()) {
    status.set_problem(findings_.outcome.problem);
  }
  return findings_.applied_generation == status.generation();
}

RateHistory Accountant::history() {
  const std::scoped_lock lock(mutex_);
  return history_;
}

rpc::Usage Accountant::usage(const rpc::UsageRequest& request) {
  std::unique_lock lock(mutex_);
  const auto cluster = cluster_;
  const std::vector<rpc::BudgetStatus> budgets = findings_.budgets;
  lock.unlock();
  if (!cluster) throw Error(ErrorKind::kTransient, "the cluster is still starting");

  const RateHistory rates = history();
  Window window{unix_seconds(), unix_seconds()};
  for (const auto& [id, list] : rates) window.since = std::min(window.since, list.front().since);
  if (request.has_until()) window.until = std::min(window.until, request.until().seconds());
  window.since = std::min(request.has_since() ? request.since().seconds() : window.since, window.until);
  const std::vector<slurm::JobRecord> runs = slurm::read_job_records(window.since, window.until);
  rpc::Usage usage = summarise_usage(runs, *cluster, rates, window);
  if (const auto goodput = goodput_of(runs, read_faults(state_.database(), window), window))
    *usage.mutable_goodput() = *goodput;
  usage.mutable_budgets()->Assign(budgets.begin(), budgets.end());
  return usage;
}

void Accountant::run(const std::stop_token& stop) {
  Duration pause = kCheckInterval;
  while (true) {
    doorbell_.sleep(pause);
    if (stop.stop_requested()) return;
    std::unique_lock lock(mutex_);
    const auto cluster = slurm_is_up_ ? cluster_ : nullptr;
    lock.unlock();
    failures_ = !cluster || pass(*cluster) ? 0 : failures_ + 1;
    pause = failures_ > 0 && failures_ <= kFailuresBorne ? kRetryInterval : kCheckInterval;
    try {
      save_rates();
    } catch (const std::exception& error) {
      log("cannot store the rates: {}", error.what());
    }
  }
}

bool Accountant::pass(const resolved::Cluster& cluster) {
  // Only this thread writes the findings.
  Findings findings = findings_;
  findings.tried_generation = cluster.generation();
  bool well = false;
  try {
    const std::vector<rpc::BudgetStatus> budgets = meter_.measure(cluster, history(), unix_seconds());
    std::set<std::string> closed;
    for (const rpc::BudgetStatus& budget : budgets) {
      if (budget.exhausted()) closed.insert(budget.account());
    }
    findings.outcome = bookkeeper_.reconcile(cluster, closed);
    findings.budgets = budgets;
    well = findings.outcome.problem.empty();
    if (well) announce_budgets(budgets, closed);
    if (well) findings.applied_generation = cluster.generation();
  } catch (const std::exception& error) {
    log("accounting: {}", error.what());
    findings.outcome.problem = failures_ < kFailuresBorne ? "" : printable(error.what());
  }
  {
    const std::scoped_lock lock(mutex_);
    findings_ = std::move(findings);
  }
  loop_.ring();
  return well;
}

void Accountant::announce_budgets(const std::vector<rpc::BudgetStatus>& budgets, const std::set<std::string>& closed) {
  const std::set<std::string> before = state_.marks("closed");
  std::vector<rpc::Event> events;
  for (const rpc::BudgetStatus& budget : budgets) {
    if (!budget.exhausted() || before.contains(budget.account())) continue;
    events.push_back(
        make_event("budget",
                   fmt::format("account {} has spent {:.2f} of {:.2f}, and starts no job until {}the amount is raised",
                               budget.account(), budget.spent(), budget.amount(),
                               budget.has_period_end() ? "the next " + budget.period() + " or until " : ""),
                   true));
  }
  for (const std::string& account : before) {
    if (!closed.contains(account))
      events.push_back(make_event("budget", fmt::format("account {} is no longer over budget", account)));
  }
  state_.save({}, events);
  state_.set_marks("closed", closed);
}

void Accountant::save_rates() {
  std::unique_lock lock(mutex_);
  const RateHistory saving = unsaved_rates_;
  lock.unlock();
  const int64_t now = unix_seconds();
  if (saving.empty() && now - rates_saved_at_ < kHeartbeatSeconds) return;
  state_.add_rates(saving, now);
  rates_saved_at_ = now;
  lock.lock();
  for (const auto& [id, saved] : saving) {
    std::vector<Rate>& unsaved = unsaved_rates_[id];
    unsaved.erase(unsaved.begin(), unsaved.begin() + std::ssize(saved));
    if (unsaved.empty()) unsaved_rates_.erase(id);
  }
}

}  // namespace hostler::steward
