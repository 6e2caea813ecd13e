#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "burn_in/all_reduce.h"
#include "burn_in/selection.h"
#include "spec/sample_cluster.h"

// What a check reads: the tests' output, the user's choice of nodes, and the nodes' states.
namespace hostler::burn_in {
namespace {

using api::CheckedNode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Reading nccl(const Strings& lines, int status = 0) { return read_result({TestKind::kNccl}, 2, {lines, status}); }
Reading mpi(const Strings& lines, int status = 0) { return read_result({TestKind::kMpi}, 2, {lines, status}); }

constexpr const char* kInBounds = "# Out of bounds values : 0 OK";
constexpr const char* kAverage = "# Avg bus bandwidth    : 187.42 ";

TEST(AllReduceOutput, GivesTheBusBandwidth) {
  EXPECT_EQ(nccl({kInBounds, kAverage}).bandwidth, 187.42);
  EXPECT_EQ(nccl({"a warning", "0: # Avg bus bandwidth    : 1e+02\r"}).bandwidth, 100);
  EXPECT_EQ(mpi({"hostler-all-reduce 2 0 1.5 3"}).bandwidth, 1.5);
  EXPECT_EQ(read_result({.simulated = true}, 2, {{"hostler-all-reduce 2 0 1.5 3"}}).bandwidth, 3);
  EXPECT_TRUE(read_result({}, 1, {{"hostler-all-reduce 1 0 0 0"}}).passed());
}

TEST(AllReduceOutput, AFigureDoesNotMakeUpForAFault) {
  EXPECT_TRUE(nccl({"# Out of bounds values : 12 FAILED", kAverage}).wrong_sums);
  EXPECT_TRUE(mpi({"hostler-all-reduce 2 7 1.5 3"}).wrong_sums);
  EXPECT_EQ(nccl({kInBounds, kAverage}, 3).failure, "the test exited with 3");
  EXPECT_EQ(mpi({"hostler-all-reduce 2 0 1.5 3"}, 3).failure, "the test exited with 3");
  EXPECT_THAT(nccl({kAverage, kAverage}).failure, HasSubstr("each rank ran alone"));
  EXPECT_THAT(mpi({"hostler-all-reduce 1 0 0 0"}).failure, HasSubstr("each rank ran alone"));
  for (const std::string figure : {"0", "nan", "inf", "-1", "1,5", ""})
    EXPECT_FALSE(nccl({"# Avg bus bandwidth : " + figure}).passed()) << figure;
}

TEST(AllReduceOutput, AFailureIsToldInTheProgramsOwnWords) {
  const std::string slurms = "srun: error: a-1: task 1: Exited with exit code 2";
  EXPECT_EQ(nccl({slurms, " a-1: Test CUDA failure"}, 2).failure, "a-1: Test CUDA failure");
  EXPECT_EQ(mpi({"No such link.  This", "  one:\tib0", "No such link.  This"}, 1).failure,
            "No such link. This one: ib0");
  EXPECT_THAT(mpi({std::string(200, 'x') + " y"}, 1).failure, testing::EndsWith("x ..."));
  EXPECT_EQ(nccl({slurms}, 2).failure, slurms);
  EXPECT_EQ(nccl({}).failure, "the test printed no result");
  EXPECT_THAT(failure_of({{slurms}, 124, 90}), HasSubstr("did not end within"));
}

TEST(AllReduceOutput, AnyTextIsAFailureOrARealFigure) {
  const Strings pieces{"# Avg bus bandwidth",
                       "Out of bounds values",
                       "hostler-all-reduce ",
                       "hostler-tools",
                       "|",
                       " ",
                       " : ",
                       "2 0 ",
                       "1.5 ",
                       "1.5",
                       "nan",
                       "-",
                       "1e999",
                       "FAILED",
                       "\t",
                       "\xff"};
  EXPECT_TRUE(rc::check([&] {
    StepResult result{.status = *rc::gen::element(0, 0, 0, 1)};
    for (int left = *rc::gen::inRange(0, 4); left > 0; --left)
      result.lines.push_back(join(*rc::gen::resize(8, rc::gen::container<Strings>(rc::gen::elementOf(pieces))), ""));
    const Reading reading = read_result({*rc::gen::element(TestKind::kNccl, TestKind::kMpi)}, 2, result);
    RC_ASSERT(!reading.passed() || (result.status == 0 && std::isfinite(reading.bandwidth) && reading.bandwidth > 0));
    RC_ASSERT(!read_tools(result.lines) || join(result.lines, "").find("hostler-tools|") != std::string::npos);
  }));
}

TEST(AllReduceOutput, ANodesToolsAreReadPastWhatItsProfilePrints) {
  const Tools tools = read_tools({"Welcome", "hostler-tools|aarch64||/opt/my mpi/mpicc|open|"}).value_or(Tools());
  EXPECT_THAT(tools, testing::FieldsAre("aarch64", "", "/opt/my mpi/mpicc", true, false));
  EXPECT_FALSE(read_tools({"hostler-tools|x86_64"}));
}

// "PARTITION: NODE NODE"
Strings chosen(const std::string& partition, const Strings& nodes = {}) {
  const resolved::Cluster cluster = sample_cluster(R"(
    "nodeSets": [{"id": "a", "computeId": "small", "staticNodeCount": 2}, {"id": "g", "computeId": "gpu", "staticNodeCount": 1}],
    "partitions": [{"id": "all", "nodeSetIds": ["a", "g"]}, {"id": "train", "nodeSetIds": ["g"]}],
    "defaultPartition": "train")");
  Strings shares;
  for (const Share& share : choose_nodes(cluster, partition, nodes)) {
    shares.push_back(share.partition + ":");
    for (const Candidate& node : share.nodes) shares.back() += " " + node.name;
  }
  return shares;
}

TEST(ChoiceOfNodes, HasEachOnce) {
  EXPECT_THAT(chosen(""), ElementsAre("train: lab-g-0", "all: lab-a-0 lab-a-1"));
  EXPECT_THAT(chosen(" ALL"), ElementsAre("all: lab-a-0 lab-a-1 lab-g-0"));
  EXPECT_THAT(chosen("", {"A-[0-1], lab-a-1", "a-0"}), ElementsAre("all: lab-a-0 lab-a-1"));
}

TEST(ChoiceOfNodes, RefusesWhatTheClusterLacks) {
  EXPECT_THAT([] { chosen("trian"); }, ThrowsMessage<Error>(HasSubstr("there is no partition")));
  EXPECT_THAT([] { chosen("", {"controller"}); }, ThrowsMessage<Error>(HasSubstr("there is no compute node")));
  EXPECT_THAT([] { chosen("train", {"a-0"}); }, ThrowsMessage<Error>(HasSubstr("lab-a-0 is not in partition train")));
  EXPECT_THROW(chosen("", {" "}), Error);
}

std::string aside(const std::string& node, const Strings& states, bool may_start = false) {
  const slurm::NodeState state{states, "a reason"};
  const auto verdict = set_aside(from_json<rpc::Node>(node), &state, may_start);
  return verdict ? CheckedNode::Verdict_Name(verdict->verdict()) + ": " + verdict->message() : "tested";
}

TEST(ChoiceOfNodes, TestsOnlyThoseThatAreHealthyAndFree) {
  const std::string active = R"({"state": "ACTIVE"})";
  const std::string off = R"({"state": "UNPROVISIONED"})";
  EXPECT_EQ(aside(active, {"IDLE"}), "tested");
  EXPECT_EQ(aside(active, {"MIXED"}), "SKIPPED: it runs a job");
  EXPECT_EQ(aside(active, {"IDLE", "DRAIN"}), "SKIPPED: it is drained: a reason");
  EXPECT_EQ(aside(active, {"DOWN"}), "UNHEALTHY: it is down in Slurm: a reason");
  EXPECT_EQ(aside(off, {"IDLE", "POWERED_DOWN"}), "SKIPPED: it has no machine; --start makes one");
  EXPECT_EQ(aside(off, {"IDLE", "POWERED_DOWN"}, true), "tested");
  EXPECT_EQ(aside(R"({"checks": [{"name": "ecc", "outcome": "FAILED", "message": "2 errors"}]})", {"IDLE", "DRAIN"}),
            "UNHEALTHY: ecc: 2 errors");
}

}  // namespace
}  // namespace hostler::burn_in
