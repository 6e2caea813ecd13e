#include "steward/accounting/costs.h"

#include <gmock/gmock.h>
#include <google/protobuf/util/time_util.h>

#include "base/json.h"
#include "steward/accounting/budgets.h"

namespace hostler::steward {
namespace {

constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 24 * kHour;

// One machine at 10 an hour, and at 20 from the tenth hour.
RateHistory history() { return {{"big-gpu", {{0, 10, 8, 1000, 4, 1}, {10 * kHour, 20, 8, 1000, 4, 1}}}}; }

slurm::JobRecord job(int64_t start, int64_t end, double cpus, double memory_mib = 1, double gpus = 0) {
  return {"ada", "optics", start, end, {"lab-big-gpu-0"}, cpus, memory_mib, gpus};
}

resolved::Cluster cluster() {
  return from_json<resolved::Cluster>(R"({"name": "lab", "accounting": {"accounts": [
      {"name": "physics", "parent": "root", "budget": {"amount": 30, "period": "DAY"}},
      {"name": "optics", "parent": "physics"}]}})");
}

TEST(Costs, AJobPaysForItsLargestShareAtThePriceOfTheTime) {
  const std::vector<std::pair<slurm::JobRecord, double>> cases{
      {job(0, kHour, 2), 2.5},
      {job(0, kHour, 2, 500), 5},
      {job(0, kHour, 2, 500, 3), 7.5},
      {job(0, kHour, 99), 10},
      {job(9 * kHour, 11 * kHour, 8), 30},
      {job(11 * kHour, INT64_MAX, 8), 20},
      {job(13 * kHour, 14 * kHour, 8), 0},
  };
  for (const auto& [record, cost] : cases) {
    EXPECT_DOUBLE_EQ(charges_of(record, "lab", history(), {0, 12 * kHour}).at("big-gpu").cost, cost);
  }
}

TEST(Costs, UsageSumsSubAccountsAndShowsIdleNodes) {
  const rpc::Usage usage = summarise_usage({job(0, 2 * kHour, 4, 1, 1)}, cluster(), history(), {0, 4 * kHour});
  ASSERT_EQ(usage.accounts_size(), 2);
  EXPECT_EQ(to_json(usage.accounts(1)), R"({"account":"physics","jobs":1,"cpuHours":8,"gpuHours":2,"cost":10})");
  EXPECT_EQ(usage.users(0).user(), "ada");
  EXPECT_EQ(to_json(usage.node_sets(0)), R"({"id":"big-gpu","nodeHours":4,"cost":40,"idleNodeHours":3,"idleCost":30})");
}

TEST(Rates, ARemovedNodeSetKeepsItsPrice) {
  EXPECT_THAT(new_rates(history(), cluster(), {"lab-big-gpu-3", "lab-login-001", "lab-controller"}, kDay),
              testing::IsEmpty());
  EXPECT_EQ(new_rates(history(), cluster(), {}, kDay), (Rates{{"big-gpu", {kDay, 20, 8, 1000, 4, 0}}}));
}

TEST(Budgets, PeriodsFollowTheCalendar) {
  using google::protobuf::util::TimeUtil;
  const auto date = [](int64_t time) { return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(time)); };
  // A Sunday, in the last second of a quarter.
  constexpr int64_t kNow = 1711929599;
  const std::vector<std::tuple<model::Budget::Period, std::string, std::string>> cases{
      {model::Budget::DAY, "2024-03-31", "2024-04-01"},   {model::Budget::WEEK, "2024-03-25", "2024-04-01"},
      {model::Budget::MONTH, "2024-03-01", "2024-04-01"}, {model::Budget::QUARTER, "2024-01-01", "2024-04-01"},
      {model::Budget::YEAR, "2024-01-01", "2025-01-01"},
  };
  for (const auto& [period, first, next] : cases) {
    EXPECT_EQ(date(budget_period(period, kNow).since), first + "T00:00:00Z");
    EXPECT_EQ(date(budget_period(period, kNow).until), next + "T00:00:00Z");
  }
}

TEST(Budgets, ClosesWhenSpentAndReopensWithTheNextPeriod) {
  int64_t longest_read = 0;
  BudgetMeter meter([&](int64_t since, int64_t until) {
    longest_read = std::max(longest_read, until - since);
    return since < 4 * kHour ? std::vector{job(0, 4 * kHour, 8)} : std::vector<slurm::JobRecord>();
  });
  for (int64_t now = 0; now < kDay; now += 100) {
    const rpc::BudgetStatus budget = meter.measure(cluster(), history(), now).at(0);
    ASSERT_NEAR(budget.spent(), 10.0 * static_cast<double>(std::min(now, 4 * kHour)) / kHour, 1e-6);
    if (now != 3 * kHour) {
      ASSERT_EQ(budget.exhausted(), now > 3 * kHour);
    }
  }
  EXPECT_FALSE(meter.measure(cluster(), history(), kDay).at(0).exhausted());
  EXPECT_LT(longest_read, kHour / 4);
}

}  // namespace
}  // namespace hostler::steward
