#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "base/time.h"
#include "cli/client.h"
#include "cli/moments.h"
#include "cli/output.h"

namespace hostler::cli {
namespace {

std::string figure(double value) { return fmt::format("{:.2f}", value); }

Strings usage_row(const rpc::UserUsage& row) {
  return {row.account(),
          row.user().empty() ? "(all)" : row.user(),
          std::to_string(row.jobs()),
          figure(row.cpu_hours()),
          figure(row.gpu_hours()),
          figure(row.cost())};
}

std::vector<Strings> account_rows(const rpc::Usage& usage) {
  std::vector<Strings> rows{{"ACCOUNT", "USER", "JOBS", "CPU HOURS", "GPU HOURS", "COST"}};
  auto user = usage.users().begin();
  for (const rpc::UserUsage& account : usage.accounts()) {
    rows.push_back(usage_row(account));
    for (; user != usage.users().end() && user->account() == account.account(); ++user)
      rows.push_back(usage_row(*user));
  }
  return rows;
}

std::vector<Strings> budget_rows(const rpc::Usage& usage) {
  std::vector<Strings> rows{{"BUDGET OF", "SPENT", "AMOUNT", "PERIOD", "RENEWS", "STATE"}};
  for (const rpc::BudgetStatus& budget : usage.budgets()) {
    rows.push_back({budget.account(), figure(budget.spent()), figure(budget.amount()), budget.period(),
                    budget.has_period_end() ? format_time(budget.period_end().seconds()) : "never",
                    budget.exhausted() ? "spent: no job starts" : "open"});
  }
  return rows;
}

std::vector<Strings> node_set_rows(const rpc::Usage& usage) {
  std::vector<Strings> rows{{"NODE SET", "NODE HOURS", "COST", "IDLE HOURS", "IDLE COST"}};
  for (const rpc::NodeSetUsage& set : usage.node_sets()) {
    rows.push_back({set.id(), figure(set.node_hours()), figure(set.cost()), figure(set.idle_node_hours()),
                    figure(set.idle_cost())});
  }
  return rows;
}

std::string goodput_text(const rpc::Goodput& goodput) {
  if (goodput.interrupted_runs() == 0) return "Goodput 100%: no fault ended a run that had GPUs.";
  return fmt::format("Goodput {:.1f}%: faults ended {}, and wasted {} of {} GPU hours.", 100 * goodput.share(),
                     counted(goodput.interrupted_runs(), "run"), figure(goodput.wasted_gpu_hours()),
                     figure(goodput.gpu_hours()));
}

}  // namespace

int usage(const Options& options) {
  Client::Query query;
  for (const auto& [key, text] : {std::pair{"since", options.since}, {"until", options.until}}) {
    using google::protobuf::util::TimeUtil;
    if (!text.empty())
      query[key] = TimeUtil::ToString(TimeUtil::SecondsToTimestamp(parse_moment(text, unix_seconds())));
  }
  const auto usage = Client(options).get<rpc::Usage>(cluster_path(options.cluster, "usage"), query);
  if (print_structured(usage, options.format)) return 0;
  fmt::print("From {} to {}{}\n", format_time(usage.since().seconds()), format_time(usage.until().seconds()),
             usage.accounts().empty() ? ", no job ran." : ":");
  for (const auto& rows : {account_rows(usage), budget_rows(usage), node_set_rows(usage)}) {
    if (rows.size() > 1) fmt::print("\n{}", table(rows));
  }
  if (usage.has_goodput()) fmt::print("\n{}\n", goodput_text(usage.goodput()));
  return 0;
}

}  // namespace hostler::cli
