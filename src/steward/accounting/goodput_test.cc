#include "steward/accounting/goodput.h"

#include <gmock/gmock.h>

namespace hostler::steward {
namespace {

constexpr int64_t kHour = 3600;
constexpr Window kDay{0, 24 * kHour};

slurm::JobRecord run(const char* id, int64_t start, int64_t end, const char* state, double gpus = 2) {
  return {.start = start, .end = end, .nodes = {"a", "b"}, .gpus = gpus, .id = id, .state = state};
}

rpc::Fault fault(int64_t time, const char* job, const char* node = "b") {
  rpc::Fault made;
  made.mutable_time()->set_seconds(time);
  made.set_node(node);
  made.add_jobs(job);
  return made;
}

TEST(Goodput, IsTheShareOfGpuTimeInRunsThatNoFaultEnded) {
  const auto goodput = goodput_of(
      {run("1", 0, kHour, "NODE_FAIL"), run("1", kHour, 4 * kHour, "COMPLETED"), run("2", 0, kHour, "NODE_FAIL", 0)},
      {}, kDay);
  EXPECT_DOUBLE_EQ(goodput->gpu_hours(), 8);
  EXPECT_DOUBLE_EQ(goodput->wasted_gpu_hours(), 2);
  EXPECT_DOUBLE_EQ(goodput->share(), 0.75);
  EXPECT_EQ(goodput->interrupted_runs(), 1);
}

TEST(Goodput, AFaultWastesOneRunAndAUsersOwnFailureNone) {
  const std::vector runs{run("1", 0, kHour, "REQUEUED"), run("1", kHour, kHour + 60, "FAILED")};
  const auto wasted = [&](const std::vector<rpc::Fault>& faults) {
    return goodput_of(runs, faults, kDay)->wasted_gpu_hours();
  };
  EXPECT_DOUBLE_EQ(wasted({fault(kHour + 2, "1"), fault(kHour - 1, "1", "a")}), 2);
  EXPECT_DOUBLE_EQ(wasted({}), 0);
  EXPECT_DOUBLE_EQ(wasted({fault(kHour, "2"), fault(kHour, "1", "c"), fault(kHour / 2, "1")}), 0);
  EXPECT_EQ(goodput_of({run("1", 0, kHour, "COMPLETED")}, {fault(kHour, "1")}, kDay)->interrupted_runs(), 0);
}

TEST(Goodput, CountsOnlyWhatLiesInTheWindow) {
  const auto goodput = goodput_of({run("1", 0, 3 * kHour, "NODE_FAIL"), run("1", 3 * kHour, INT64_MAX, "RUNNING")}, {},
                                  {2 * kHour, 6 * kHour});
  EXPECT_DOUBLE_EQ(goodput->share(), 0.75);
  EXPECT_FALSE(goodput_of({run("1", 0, kHour, "NODE_FAIL")}, {}, {2 * kHour, 3 * kHour}));
  EXPECT_FALSE(goodput_of({run("1", 0, kHour, "COMPLETED", 0)}, {}, kDay));
  EXPECT_DOUBLE_EQ(goodput_of({run("1", 5, 5, "NODE_FAIL")}, {}, kDay)->share(), 1);
}

}  // namespace
}  // namespace hostler::steward
