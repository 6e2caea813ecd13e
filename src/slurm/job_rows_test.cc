#include "slurm/job_rows.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

namespace hostler::slurm {
namespace {

constexpr const char* kEnd = "~0123";

// All fields but the name are given with bars.
std::string line(const std::string& fields, const std::string& name = "job") {
  return replace_all(fields + "|", "|", kEnd) + name + kEnd + "\n";
}

rpc::JobRow row(const std::string& fields) { return parse_job_rows(line(fields), kEnd).at(0); }

TEST(JobRows, ARunningJobHasNeitherEndNorStatus) {
  const rpc::JobRow job =
      row("7_2|9|RUNNING|ada|optics|main|lab-gpu-[0-1]|2|cpu=4,node=2,gres/gpu=3|cpu=1|100|110|9000|1-02:00:00|0|None");
  EXPECT_EQ(to_json(job), to_json(from_json<rpc::JobRow>(R"({
      "id": "7_2", "tasks": 1, "rawId": "9", "name": "job", "user": "ada", "account": "optics", "partition": "main",
      "phase": "RUNNING", "state": "RUNNING", "nodes": "lab-gpu-[0-1]", "nodeCount": 2, "cpus": 4, "gpus": 3,
      "submitTime": "1970-01-01T00:01:40Z", "startTime": "1970-01-01T00:01:50Z", "timeLimitSeconds": 93600})")));
}

TEST(JobRows, AWaitingJobShowsWhatItAsksForAndNoExpectedStart) {
  const rpc::JobRow job = row("8|8|PENDING|bob|(null)|a,b||2-4||cpu=6|100|500|N/A|UNLIMITED|0|Resources");
  EXPECT_EQ(job.phase(), rpc::JobRow::WAITING);
  EXPECT_EQ(job.reason(), "Resources");
  EXPECT_EQ(job.account(), "");
  EXPECT_EQ(job.node_count(), 2);
  EXPECT_EQ(job.cpus(), 6);
  EXPECT_EQ(job.time_limit_seconds(), 0);
  EXPECT_FALSE(job.has_start_time());
}

TEST(JobRows, AnEndedJobHasItsStatusInEitherNotation) {
  const auto status = [](const std::string& given) {
    return row("8|8|FAILED|bob|root|main|n|1|cpu=1||100|101|102|5:00|" + given + "|None").exit_code();
  };
  EXPECT_EQ(status("3:0"), "3:0");
  EXPECT_EQ(status("768"), "3:0");
  EXPECT_EQ(status("9"), "0:9");

  const rpc::JobRow never_ran = row("8|8|CANCELLED by 1000|b|root|main|None assigned|1||cpu=1|100|170|170|5:00|0:0|");
  EXPECT_EQ(never_ran.state(), "CANCELLED");
  EXPECT_EQ(never_ran.end_time().seconds(), 170);
  EXPECT_FALSE(never_ran.has_start_time());
}

TEST(JobRows, NoNameCanForgeOrHideARow) {
  EXPECT_TRUE(rc::check([](const std::string& name) {
    const std::string fields = "|8|PENDING|bob|root|main||1||cpu=1|100|N/A|N/A|5:00|0|None";
    const JobRows rows = parse_job_rows(line("1" + fields, name + "\n2|~") + line("3" + fields), kEnd);
    RC_ASSERT(rows.size() == size_t{2});
    RC_ASSERT(rows[1].id() == "3");
    RC_ASSERT(rows[0].name() == printable(rows[0].name()));
    RC_ASSERT(rows[0].name().find('\n') == std::string::npos);
  }));
  EXPECT_TRUE(parse_job_rows("", kEnd).empty());
  EXPECT_THROW(parse_job_rows(line("1|1|PENDING"), kEnd), Error);
}

TEST(JobRows, AnArraysWaitingTasksAreCounted) {
  const auto array = [](const std::string& id) { return row(id + "|42|PENDING|a|r|p||1|||1|2|3|5:00|0|None"); };
  EXPECT_EQ(array("42_[8-11,20-30:5%2]").tasks(), 7);
  const rpc::JobRow scattered = array("42_[100,102,105,107,110,112,115,117,120,122-125]");
  EXPECT_EQ(scattered.tasks(), 13);
  EXPECT_EQ(scattered.id(), "42_[100,102,105,107,110,112,115,...]");
  EXPECT_NO_THROW(require_job_id(scattered.id()));
  EXPECT_TRUE(rc::check([&] {
    const auto ranges = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("019-,:%.]")));
    RC_ASSERT(array("1_[" + ranges).tasks() >= 1);
  }));
}

TEST(JobRows, OnlyAJobsIdReachesScancel) {
  for (const char* id : {"42", "42_7", "42+1", "42_[8-99%2]"}) EXPECT_NO_THROW(require_job_id(id)) << id;
  for (const char* id : {"", "0", "-1", "--user=ada", "42 43", "42,43", "42\n", "42.0"})
    EXPECT_THROW(require_job_id(id), Error) << id;
}

TEST(JobRows, AnIdNamesItsTasksAndNoLongerNumber) {
  const rpc::JobRow task = row("42_7|50|RUNNING|a|r|p|n|1|||1|2|3|5:00|0|None");
  const rpc::JobRow rest = row("42_[8-99]|42|PENDING|a|r|p||1|||1|2|3|5:00|0|None");
  for (const char* id : {"42", "42_7", "50"}) EXPECT_TRUE(names_row(id, task)) << id;
  for (const char* id : {"4", "42_8", "42_[8-99]"}) EXPECT_FALSE(names_row(id, task)) << id;
  for (const char* id : {"42", "42_9", "42_[8-99]"}) EXPECT_TRUE(names_row(id, rest)) << id;
  for (const char* id : {"4", "4_[8-99]", "420"}) EXPECT_FALSE(names_row(id, rest)) << id;
}

}  // namespace
}  // namespace hostler::slurm
