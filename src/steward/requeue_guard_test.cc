#include "steward/requeue_guard.h"

#include <gmock/gmock.h>

namespace hostler::steward {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using enum RequeueGuard::Ending;

constexpr int64_t kNow = 1000;

Strings at_risk(const std::string& jobs) {
  const slurm::Queue queue = slurm::parse_queue(jobs);
  Strings names;
  for (const slurm::QueuedJob* job : jobs_at_risk(queue, {"n1", "n2"}, kNow)) names.push_back(job->name);
  return names;
}

slurm::Queue job_that_is(const std::string& state, int restarts) {
  return {{.id = "7", .state = state, .restarts = restarts, .name = "7"}};
}

TEST(RequeueGuard, FindsARunningJobAtRiskIfAllItsNodesGoAndItHasSeveral) {
  EXPECT_THAT(at_risk("1|RUNNING|main|n[1-2]||2|1|1|2000|5:00|None|0|1|n1|N/A|1_4|\n"
                      "2|RUNNING|main|n[1-3]||3|1|1|2000|5:00|None|0|1|n1|N/A|2|\n"
                      "3|RUNNING|main|n1||1|1|1|2000|5:00|None|0|1|n1|N/A|3|\n"
                      "4|RUNNING|main|n[1-2]||2|0|1|2000|5:00|None|0|1|n1|N/A|4|\n"
                      "5|CONFIGURING|main|n[1-2]||2|1|1|2000|5:00|None|0|1|n1|N/A|5|\n"
                      "6|SUSPENDED|main|n[1-2]||2|1|1|2000|5:00|None|0|1|n1|N/A|6|\n"),
              ElementsAre("1_4", "6"));
}

TEST(RequeueGuard, FindsAnEndingJobAtRiskOnlyIfItIsToRunAgain) {
  EXPECT_THAT(at_risk("1|COMPLETING|main|n2||1|1|1|1300|5:00|None|1|1000|n2|N/A|1|\n"
                      "2|COMPLETING|main|n[2-3]||2|1|1|NONE|UNLIMITED|None|1|1000|n2|N/A|2|\n"
                      "3|COMPLETING|main|n[1-2]||2|1|1|1000|5:00|None|1|900|n2|N/A|3|\n"
                      "4|COMPLETING|main|n3||1|1|1|1300|5:00|None|1|1000|n3|N/A|4|\n"),
              ElementsAre("1", "2"));
}

TEST(RequeueGuard, TakesAHeterogeneousJobAsOne) {
  EXPECT_THAT(at_risk("1|RUNNING|main|n3||1|1|1|2000|5:00|None|0|1|n3|1|1+0|\n"
                      "2|RUNNING|main|n1||1|1|1|2000|5:00|None|0|1|n1|1|1+1|\n"
                      "3|RUNNING|main|n2||1|1|1|2000|5:00|None|0|1|n2|1|1+2|\n"),
              ElementsAre("1"));
}

TEST(RequeueGuard, UndoesItsOwnCancellationAfterACrashAndNoOther) {
  const TemporaryFolder folder;
  State state(folder.path() / "state.db");
  RequeueGuard(state, kCancelled).watch({job_that_is("RUNNING", 0).data()});

  RequeueGuard guard(state, kCancelled);
  EXPECT_THAT(guard.left_ended(job_that_is("COMPLETING", 0), kNow), IsEmpty());
  EXPECT_THAT(guard.left_ended(job_that_is("CANCELLED", 0), kNow + 100), ElementsAre("7"));
  EXPECT_THAT(guard.left_ended(job_that_is("PENDING", 1), kNow + 101), IsEmpty());
  // slurmctld has crashed before it saved the requeue.
  EXPECT_THAT(guard.left_ended(job_that_is("CANCELLED", 0), kNow + 200), ElementsAre("7"));
  EXPECT_THAT(guard.left_ended(job_that_is("CANCELLED", 1), kNow + 201), IsEmpty());
  EXPECT_TRUE(guard.watches_any());

  EXPECT_THAT(guard.left_ended(job_that_is("RUNNING", 1), kNow + 300), IsEmpty());
  EXPECT_FALSE(RequeueGuard(state, kCancelled).watches_any());
}

TEST(RequeueGuard, ExpectsAFailureOfFirstPartsThatSlurmHasNotRequeued) {
  const slurm::Queue queue = slurm::parse_queue(
      "1|RUNNING|main|n3||1|1|1|2000|5:00|None|0|1|n3|1|1+0|\n"
      "2|RUNNING|main|n1||1|1|1|2000|5:00|None|0|1|n1|1|1+1|\n"
      "3|COMPLETING|main|n1||1|1|1|990|5:00|NonZeroExitCode|0|900|n2|N/A|3|\n"
      "4|COMPLETING|main|n1||1|1|1|1300|5:00|None|1|1000|n2|N/A|4|\n"
      "5|RUNNING|main|n[2-3]||2|1|1|2000|5:00|None|0|1|n2|N/A|5|\n");
  Strings ids;
  for (const slurm::QueuedJob* job : jobs_that_may_fail(queue, {&queue[1], &queue[2], &queue[3]}, kNow))
    ids.push_back(job->id);
  EXPECT_THAT(ids, ElementsAre("1", "3"));
}

TEST(RequeueGuard, RequeuesTheWatchedRunIfItFailsAcrossNodesAndNoOther) {
  const TemporaryFolder folder;
  State state(folder.path() / "state.db");
  const slurm::Queue ending = slurm::parse_queue(
      "1|COMPLETING|main|n1||1|1|1|990|5:00|None|0|900|n2|N/A|1|\n"
      "2|COMPLETING|main|n1||1|1|1|990|5:00|None|0|900|n1|N/A|2|\n"
      "3|COMPLETING|main|n1||1|1|1|990|5:00|None|0|900|n2|N/A|3|\n"
      "4|RUNNING|main|n[1-2]||2|1|1|2000|5:00|None|0|900|n2|N/A|4|\n");
  RequeueGuard(state, kFailedAcrossNodes).watch({ending.data(), &ending[1], &ending[2], &ending[3]});
  EXPECT_FALSE(RequeueGuard(state, kCancelled).watches_any());

  RequeueGuard guard(state, kFailedAcrossNodes);
  EXPECT_THAT(guard.left_ended(ending, kNow), IsEmpty());
  const slurm::Queue ended = slurm::parse_queue(
      "1|FAILED|main|n[1-2]||2|1|1|990|5:00|None|0|900|n2|N/A|1|\n"
      "2|FAILED|main|n1||1|1|1|990|5:00|None|0|900|n1|N/A|2|\n"
      "3|CANCELLED|main|n[1-2]||2|1|1|990|5:00|None|0|900|n2|N/A|3|\n"
      "4|FAILED|main|n[2-3]||2|1|1|1005|5:00|None|1|1003|n2|N/A|4|\n"
      "5|FAILED|main|n[2-3]||2|1|1|1005|5:00|None|0|1003|n2|N/A|5|\n");
  EXPECT_THAT(guard.left_ended(ended, kNow + 5), ElementsAre("1"));
}

}  // namespace
}  // namespace hostler::steward
