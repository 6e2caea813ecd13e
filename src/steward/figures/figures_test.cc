#include <gmock/gmock.h>

#include "spec/sample_cluster.h"
#include "steward/figures/job_lister.h"
#include "steward/figures/readings.h"
#include "steward/figures/sample_log.h"
#include "steward/state.h"

namespace hostler::steward {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using Row = rpc::JobRow;

constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 24 * kHour;
// A multiple of every step.
constexpr int64_t kNow = 1000 * kDay;

Row job(const std::string& id, Row::Phase phase, int64_t end = 0) {
  Row row;
  row.set_id(id);
  row.set_raw_id(id.substr(0, id.find('_')));
  row.set_tasks(id.ends_with("[0-9]") ? 10 : 1);
  row.set_phase(phase);
  row.set_user(id == "1" ? "ada" : "bob");
  row.set_partition("main,other");
  if (phase == Row::PAST) row.mutable_end_time()->set_seconds(end);
  return row;
}

class Listing : public testing::Test {
 public:
  rpc::JobTable table(const std::string& fields = "{}") {
    auto request = from_json<rpc::JobsRequest>(R"({"hours": 24, "limit": 100})");
    request.MergeFrom(from_json<rpc::JobsRequest>(fields));
    return lister.table(request, kNow);
  }

  Strings ids(const std::string& fields = "{}") {
    const rpc::JobTable listed = table(fields);
    Strings found;
    for (const Row& row : listed.jobs()) found.push_back(row.id());
    return found;
  }

  slurm::JobRows queued{job("1", Row::WAITING), job("2", Row::RUNNING), job("3", Row::WAITING)};
  slurm::JobRows ended{job("1", Row::PAST, kNow - 5), job("4", Row::PAST, kNow - 9), job("5", Row::PAST, kNow - 2),
                       job("6", Row::PAST, kNow - (30 * kHour))};
  bool records_fail = false;
  int queue_reads = 0;
  Clock::time_point time;
  JobLister lister{{.queued =
                        [this] {
                          ++queue_reads;
                          return queued;
                        },
                    .ended =
                        [this](int64_t since, int64_t until) {
                          if (records_fail) throw Error(ErrorKind::kFailed, "slurmdbd is away");
                          slurm::JobRows rows = ended;
                          std::erase_if(rows, [&](const Row& row) {
                            return row.end_time().seconds() < since || row.end_time().seconds() > until;
                          });
                          return rows;
                        },
                    .clock = [this] { return time; }}};
};

TEST_F(Listing, HasRunningWaitingAndThenPastJobsAndARequeuedOneOnce) {
  EXPECT_THAT(ids(), ElementsAre("2", "3", "1", "5", "4"));
  EXPECT_THAT(ids(R"({"phases": ["PAST"], "hours": 48})"), ElementsAre("5", "4", "6"));
  EXPECT_THAT(ids(R"({"phases": ["PAST"]})"), ElementsAre("5", "4"));
  EXPECT_THAT(ids(R"({"user": "ada"})"), ElementsAre("1"));
  EXPECT_THAT(ids(R"({"limit": 2})"), ElementsAre("2", "3"));
  EXPECT_TRUE(table(R"({"limit": 4})").truncated());
  EXPECT_FALSE(table(R"({"limit": 5})").truncated());
}

TEST_F(Listing, AsksSlurmOnceForManyReadersAndTellsWhenNothingHasChanged) {
  const std::string known = fmt::format(R"({{"knownVersion": "{}"}})", table().version());
  queued.pop_back();
  EXPECT_TRUE(table(known).unchanged());
  EXPECT_THAT(ids(known), ElementsAre());
  EXPECT_EQ(queue_reads, 1);
  time += 2s;
  EXPECT_THAT(ids(known), ElementsAre("2", "1", "5", "4"));
}

TEST_F(Listing, ShowsTheQueueWhileTheRecordsCannotBeRead) {
  records_fail = true;
  EXPECT_THAT(ids(), ElementsAre("2", "3", "1"));
  EXPECT_THAT(table().problem(), HasSubstr("slurmdbd is away"));
  records_fail = false;
  time += 1min;
  EXPECT_EQ(table().problem(), "");
}

class Stored : public testing::Test {
 public:
  static rpc::Sample sample(int64_t time, double jobs) {
    rpc::Sample made;
    made.mutable_time()->set_seconds(time);
    made.set_running_jobs(jobs);
    return made;
  }

  // As a new steward reads them, and without the present one.
  std::vector<double> means(int64_t seconds, int steps) {
    rpc::SamplesRequest request;
    request.set_seconds(static_cast<int>(seconds));
    request.set_points(steps + 1);
    const rpc::SampleList list = SampleLog(state.database()).list(request, sample(kNow - 1, -1));
    std::vector<double> jobs;
    for (const rpc::Sample& one : list.samples()) jobs.push_back(one.running_jobs());
    jobs.pop_back();
    return jobs;
  }

  size_t rows() { return state.database().query("SELECT 1 FROM samples").size(); }

  TemporaryFolder folder;
  State state{folder.path() / "steward.db"};
  SampleLog log{state.database()};
};

TEST_F(Stored, SamplesAreAveragedByTimeAndAStopLeavesAGap) {
  for (const auto& [age, jobs] : {std::pair{400, 8}, {375, 0}, {300, 0}, {100, 2}, {50, 2}, {1, 9}})
    log.add(sample(kNow - age, jobs));
  EXPECT_THAT(means(400, 4), ElementsAre(2, 2));
}

TEST_F(Stored, EqualSamplesTakeOneRowAndOldOnesAreMergedOrDropped) {
  log.add(sample(kNow - (500 * kDay), 7));
  for (int i = 0; i <= 20; ++i) log.add(sample(kNow - (20 * kDay) + (60 * i), 4 * (i % 2)));
  for (int age = 300; age > 0; age -= 5) log.add(sample(kNow - age, 1));
  EXPECT_EQ(rows(), 2);
  EXPECT_THAT(means(400 * kDay, 400), ElementsAre(testing::DoubleNear(2, 0.01), 1));
}

TEST_F(Stored, SamplesStayInOrderWhenTheClockIsSetBack) {
  for (const auto& [age, jobs] : {std::pair{100, 1}, {20, 50}, {10, 60}, {50, 3}, {1, 0}})
    log.add(sample(kNow - age, jobs));
  EXPECT_THAT(means(100, 2), ElementsAre(1, 3));
}

const rpc::ClusterStatus& busy_status() {
  static const auto status = from_json<rpc::ClusterStatus>(R"({"slurmReady": true, "nodes": [
      {"role": "CONTROLLER", "state": "ACTIVE"},
      {"nodeSet": "g", "state": "ACTIVE", "cpus": 8, "gpus": 2, "allocatedCpus": 4, "allocatedGpus": 1, "gpuUse": 60},
      {"nodeSet": "g", "state": "ACTIVE", "cpus": 8, "gpus": 2, "gpuUse": 0},
      {"nodeSet": "g", "state": "ACTIVE", "cpus": 8, "gpus": 2, "slurmStates": ["IDLE", "DRAIN"]},
      {"nodeSet": "g", "state": "REPAIRING", "cpus": 8, "gpus": 2, "health": "UNHEALTHY"},
      {"nodeSet": "g", "state": "CREATING", "cpus": 8, "gpus": 2, "awaitsCapacity": true},
      {"nodeSet": "g", "state": "UNPROVISIONED", "cpus": 8, "gpus": 2}],
      "budgets": [{"account": "optics", "amount": 8, "spent": 2}]})");
  return status;
}

TEST(Readings, EachNodeWithAMachineCountsInOneActivity) {
  const QueueLengths queue = queue_lengths({job("1", Row::RUNNING), job("2_[0-9]", Row::WAITING), job("3", Row::PAST)});
  EXPECT_EQ(to_json(sample_of(busy_status(), queue, 0)), to_json(from_json<rpc::Sample>(R"({
      "time": "1970-01-01T00:00:00Z", "busyNodes": 1, "idleNodes": 1, "drainedNodes": 1, "faultyNodes": 1,
      "startingNodes": 1, "runningJobs": 1, "waitingJobs": 10, "cpus": 24, "allocatedCpus": 4, "gpus": 6,
      "allocatedGpus": 1, "gpuUse": 30})")));
}

// Each as its name, its labels' values in the order of their names, and its value.
Strings series_of(const Counters::Counts& counts, const std::optional<QueueLengths>& queue = {}) {
  const resolved::Cluster cluster = sample_cluster(R"("nodeSets": [{"id": "g", "computeId": "gpu"}])");
  const rpc::Metrics metrics = metrics_of({cluster, busy_status(), queue, counts});
  Strings lines;
  for (const rpc::Metrics::Series& series : metrics.series()) {
    std::string& line = lines.emplace_back(series.name());
    for (const auto& [name, value] : std::map<std::string, std::string>(series.labels().begin(), series.labels().end()))
      line += " " + value;
    line += fmt::format(" = {}", series.value());
  }
  return lines;
}

TEST(Readings, MetricsStartAtZeroAndAQueueThatIsNotKnownHasNone) {
  EXPECT_THAT(series_of({}, QueueLengths()),
              IsSupersetOf({"hostler_nodes controller active = 1", "hostler_nodes g active = 3",
                            "hostler_nodes g failed = 0", "hostler_nodes_by_health unhealthy g = 1",
                            "hostler_nodes_awaiting_capacity g = 1", "hostler_gpu_use_ratio g = 0.3",
                            "hostler_jobs main waiting = 0", "hostler_repairs_total replace g = 0",
                            "hostler_faults_total gpu-ecc g = 0", "hostler_budget_spent_ratio optics = 0.25"}));
  EXPECT_THAT(series_of({}), Not(Contains(HasSubstr("hostler_jobs"))));
}

TEST_F(Stored, CountsOutliveTheSteward) {
  Counters counters(state);
  rpc::MachineRecord record;
  record.set_create_time(100);
  counters.count_boot("g", record, 105);
  counters.count_boot("g", record, 9100);
  record.mutable_repair()->set_stage_time(200);
  counters.count_boot("g", record, 201);
  counters.count_repair("g", "reboot");
  counters.count_fault("g", "scratch");
  counters.count_provider_error("g", ErrorKind::kQuota);
  counters.read();

  EXPECT_THAT(
      series_of(Counters(state).read()),
      IsSupersetOf({"hostler_node_boot_seconds_bucket 2 g = 0", "hostler_node_boot_seconds_bucket 5 g = 1",
                    "hostler_node_boot_seconds_bucket 1800 g = 1", "hostler_node_boot_seconds_bucket +Inf g = 2",
                    "hostler_node_boot_seconds_sum g = 9005", "hostler_repairs_total reboot g = 1",
                    "hostler_faults_total scratch g = 1", "hostler_provider_errors_total quota g = 1"}));
}

}  // namespace
}  // namespace hostler::steward
