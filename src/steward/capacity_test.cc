#include <gmock/gmock.h>

#include "spec/offers.h"
#include "spec/sample_cluster.h"
#include "steward/explain.h"
#include "steward/job_watch.h"
#include "steward/node_status.h"
#include "steward/sample_steps.h"

namespace hostler::steward {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kNow = 100'000;
const Error kSoldOut(ErrorKind::kNoCapacity, "none left");

resolved::Cluster cluster_with(const std::string& capacity, const std::string& more = {}) {
  return sample_cluster(fmt::format(
      R"("nodeSets": [{{"id": "a", "computeId": "small", "staticNodeCount": 3, "maxDynamicNodeCount": 2, {}
                        "capacity": [{}]}}])",
      more, capacity));
}

class Fallback : public testing::Test {
 protected:
  std::string choose(const std::string& node, int64_t now = kNow) {
    const auto choice = market.choose(group, node, now);
    return choice ? offer_name(choice->offer) : "nothing";
  }
  int refuse(int offer, const std::string& node, int64_t now = kNow, const Error& error = kSoldOut) {
    market.forget_machines();
    return market.note_refusal("a", group.offers(offer), node, error, now);
  }

  const resolved::Cluster cluster =
      cluster_with(R"({"reservation": "r", "maxNodes": 2}, {"provisioningModel": "SPOT"}, {"zone": "us-central1-b"})");
  const resolved::MachineGroup& group = cluster.node_sets(0);
  Market market;
};

TEST_F(Fallback, FillsEachOfferToItsCap) {
  EXPECT_EQ(choose("n0"), "reservation r in us-central1-a");
  EXPECT_EQ(market.choose(group, "n1", kNow)->fallback, "");
  EXPECT_EQ(market.choose(group, "n2", kNow)->fallback, "reservation r in us-central1-a is at its cap of 2 nodes");
  EXPECT_EQ(choose("n3"), "Spot in us-central1-a");
  market.forget_machines();
  market.count_machine("a", group.offers(0));
  EXPECT_EQ(choose("n4"), "reservation r in us-central1-a");
}

TEST_F(Fallback, ReturnsToTheFirstChoiceAfterItsRest) {
  EXPECT_EQ(refuse(0, "n0"), 10);
  EXPECT_EQ(refuse(0, "n1"), 0) << "one shortage, however many nodes it hits";
  EXPECT_EQ(market.choose(group, "n2", kNow + 9)->fallback, "reservation r in us-central1-a has no room (none left)");
  EXPECT_EQ(choose("n3", kNow + 10), "reservation r in us-central1-a");
  EXPECT_EQ(refuse(0, "n3", kNow + 10), 20);
  EXPECT_FALSE(market.note_made("a", group.offers(0), "n4", kNow + 11)) << "a short request's machines end nothing";
  EXPECT_TRUE(market.note_made("a", group.offers(0), "n4", kNow + 30));
  EXPECT_EQ(refuse(0, "n5", kNow + 31), 10);
  market.note_freed(group.offers(0));
  EXPECT_EQ(choose("n6", kNow + 32), "reservation r in us-central1-a");
}

TEST_F(Fallback, SlowRefusalsStillReachTheLastOffer) {
  refuse(0, "n0");
  refuse(1, "n0", kNow + 60);
  EXPECT_EQ(choose("n0", kNow + 120), "on demand in us-central1-b");
  refuse(2, "n0", kNow + 120);
  EXPECT_EQ(choose("n0", kNow + 120), "reservation r in us-central1-a");
}

TEST_F(Fallback, IsScarceOnlyWhileEveryOfferIs) {
  refuse(1, "n0", kNow, Error(ErrorKind::kQuota, "CPUS"));
  refuse(2, "n0");
  EXPECT_FALSE(market.scarcity(group, kNow));
  choose("n1");
  choose("n2");
  EXPECT_EQ(market.scarcity(group, kNow)->cause,
            "reservation r in us-central1-a is at its cap of 2 nodes; Spot in us-central1-a is over a quota (CPUS); "
            "on demand in us-central1-b is sold out (none left)");
  EXPECT_EQ(market.scarcity(group, kNow)->retry_time, kNow + 10);
  EXPECT_EQ(choose("n0"), "nothing");
  EXPECT_FALSE(market.scarcity(group, kNow + 10));
  market.end_rests();
  EXPECT_EQ(choose("n3"), "Spot in us-central1-a");
  EXPECT_EQ(offer_rest_seconds(1000, ErrorKind::kNoCapacity), 300);
}

struct Case {
  const char* about;
  bool dynamic;
  // The record's fields, in JSON.
  std::string record;
  Presence machine;
  // Such as "IDLE+DRAIN:reason".
  std::string slurm;
  std::string expected;
  // Any of "scarce", "preempted", "wanted" and "renew".
  std::string facts;
};

struct Scene {
  explicit Scene(const Case& given)
      : cluster(cluster_with(R"({"provisioningModel": "FLEX_START", "maxDuration": "600s"})",
                             given.facts == "renew" ? R"("renewFlexStart": true,)" : "")),
        slot{"n", rpc::COMPUTE, &cluster.node_sets(0), given.dynamic},
        record(from_json<rpc::MachineRecord>("{" + given.record + "}")),
        node{.slot = slot, .record = record, .machine = given.machine, .slurm = &state, .now = kNow} {
    const size_t colon = given.slurm.find(':');
    state = {split(given.slurm.substr(0, colon), '+'), colon == std::string::npos ? "" : given.slurm.substr(colon + 1)};
    report.set_phase(rpc::AgentReport::READY);
    report.set_preempted(given.facts == "preempted");
    if (record.joined()) node.report = &report;
    if (given.machine == Presence::kStopped) node.remark = "SUSPENDED";
    if (given.facts == "scarce") node.scarcity = Scarcity{"Spot is sold out (none)", kNow + 10};
    node.in_demand = given.facts == "wanted";
  }

  resolved::Cluster cluster;
  MachineSlot slot;
  rpc::MachineRecord record;
  rpc::AgentReport report;
  slurm::NodeState state;
  NodeView node;
};

void check(const std::vector<Case>& cases) {
  for (const Case& given : cases) EXPECT_EQ(in_words(next_step(Scene(given).node)), given.expected) << given.about;
}

std::string made_by(const std::string& model, const std::string& more, int64_t age = 5) {
  return fmt::format(R"("identity": "x", "createTime": 1, "startTime": {}, {},
                        "offer": {{"provisioningModel": "{}", "zone": "z", "maxRunSeconds": 600}})",
                     kNow - age, more, model);
}

constexpr auto kAbsent = Presence::kAbsent;
constexpr auto kRunning = Presence::kRunning;
constexpr auto kQueued = Presence::kQueued;
const std::string kJoined = R"("admitted": true, "joined": true)";
const std::string kAsking = made_by("FLEX_START", R"("asking": true, "resumed": true)");

TEST(CapacityPlan, AStockOutRequeuesTheJobAndEmptiesThePoolForAWhile) {
  const std::string reason = "hostler: no capacity: Spot is sold out (none)";
  check({{"the job's node", true, "", kAbsent, "MIXED+POWERING_UP", "DOWN: " + reason, "scarce"},
         {"then off", true, "", kAbsent, "DOWN+POWERING_UP:" + reason, "POWER_DOWN: " + reason, "scarce"},
         {"not bought without its job", true, "", kAbsent, "DOWN+POWERING_UP:" + reason, "POWER_DOWN: " + reason},
         {"the others", true, "", kAbsent, "IDLE+POWERED_DOWN", "DOWN: " + reason, "scarce"},
         {"they rest", true, "", kAbsent, "DOWN+POWERED_DOWN:" + reason, "", "scarce"},
         {"and return", true, "", kAbsent, "DOWN+POWERED_DOWN:" + reason, "IDLE"},
         {"a static one waits", false, "", kAbsent, "DOWN:" + reason, "", "scarce"},
         {"and asks again", false, "", kAbsent, "DOWN:" + reason, "create"}});
}

TEST(CapacityPlan, NoLimitRunsOutInTheQueue) {
  check({{"for a day", true, kAsking, kQueued, "MIXED+POWERING_UP", ""},
         {"its job was cancelled", true, kAsking, kQueued, "IDLE+POWERING_UP",
          "DOWN: hostler: no job waits for it any more"},
         {"and it is not asked for again", true, kAsking, kAbsent, "DOWN+POWERING_UP:hostler: x",
          "POWER_DOWN: hostler: x"},
         {"and its request follows", true, kAsking, kQueued, "IDLE+POWERING_DOWN", "delete: Slurm powered it down"},
         {"static", false, kAsking, kQueued, "UNKNOWN", "DOWN: hostler: waiting for Flex-start"},
         {"a request that was lost", true, kAsking, kAbsent, "MIXED+POWERING_UP", "create"},
         {"turned down", true, kAsking, Presence::kRefused, "MIXED+POWERING_UP", "refuse"},
         {"met", true, kAsking, kRunning, "MIXED+POWERING_UP", "arrive"},
         {"the limit runs from then", false, made_by("SPOT", R"("admitted": true)", 299), kRunning, "UNKNOWN", ""},
         {"to its end", false, made_by("SPOT", R"("admitted": true, "lacksCredentials": true)", 301), kRunning,
          "UNKNOWN", "fail: not up after 5m: it never got its credentials"}});
}

TEST(CapacityPlan, AMachineThatEndsTakesItsNodeDownFirst) {
  const std::string spot = made_by("SPOT", kJoined);
  const std::string reason = our_reason(kPreempted);
  check(
      {{"stopped", false, made_by("ON_DEMAND", kJoined), Presence::kStopped, "MIXED",
        "DOWN: hostler: its machine is SUSPENDED"},
       {"the notice", true, spot, kRunning, "MIXED", "DRAIN: " + reason, "preempted"},
       {"jobs save their work", true, spot, kRunning, "IDLE+COMPLETING+DRAIN:" + reason, "", "preempted"},
       {"they have", true, spot, kRunning, "IDLE+DRAIN:" + reason, "DOWN: " + reason, "preempted"},
       {"or the time is over", true, spot, Presence::kStopped, "MIXED+DRAIN:" + reason, "DOWN: " + reason, "preempted"},
       {"without a notice", true, spot, kAbsent, "ALLOCATED", "DOWN: " + reason},
       {"then it goes", true, spot, Presence::kStopped, "DOWN:" + reason, "delete: its machine was preempted"}});
}

TEST(CapacityPlan, ExpiredNodesAreBoughtAgainOnlyForAJob) {
  const std::string due = made_by("FLEX_START", kJoined, 600);
  const std::string down = "DOWN:" + our_reason(kExpired);
  check({{"not yet", false, made_by("FLEX_START", kJoined, 599), kRunning, "IDLE", ""},
         {"now", false, due, kRunning, "IDLE", "DOWN: " + our_reason(kExpired)},
         {"then", false, due, kAbsent, down, "expire: its Flex-start time is up"},
         {"unless the file says so", false, due, kAbsent, down, "delete: its Flex-start time is up", "renew"},
         {"a dynamic one is in the pool", true, due, kAbsent, down, "delete: its Flex-start time is up"},
         {"it stays away", false, R"("expired": true)", kAbsent, down, ""},
         {"whatever Slurm does", false, R"("expired": true)", kAbsent, "DOWN+POWERED_DOWN:hostler: x", ""},
         {"a job", false, R"("expired": true)", kAbsent, down, "renew: a job waits for it", "wanted"},
         {"an update", false, R"("expired": true)", kAbsent, down, "renew: the file now says so", "renew"}});
}

TEST(CapacityStatus, SaysWhatANodeWaitsForAndWhatItGot) {
  const auto explain = [](const Case& given) {
    const Scene scene(given);
    const rpc::Explanation answer = explain_node({describe_node(scene.node), scene.record}, "lab");
    return answer.state() + " " + answer.summary() + " " + join(answer.details(), " ");
  };
  EXPECT_THAT(explain({"", false, "", kAbsent, "DOWN", "", "scarce"}),
              HasSubstr("CREATING n has no machine, for there is no capacity: Spot is sold out (none)."));
  EXPECT_THAT(explain({"", true, kAsking, kQueued, "MIXED+POWERING_UP"}),
              HasSubstr("CREATING n is waiting in the queue for Flex-start in z."));
  EXPECT_THAT(explain({"", false, R"("expired": true)", kAbsent, "DOWN"}), HasSubstr("bought again when a job waits"));
  EXPECT_THAT(
      explain({"", true, made_by("ON_DEMAND", kJoined + R"(, "fallback": "Spot is sold out")"), kRunning, "MIXED"}),
      HasSubstr("It fell back to on demand in z, because Spot is sold out."));
}

TEST(JobWatch, FindsTheJobsThatALostNodeHits) {
  const slurm::Queue queue = slurm::parse_queue(
      "1|RUNNING|main|n[1-2]||2|1|1|200000|1-02:03:04|None|\n"
      "2|RUNNING|main|n1||1|0|1|200000|5:00|None|\n"
      "3|RUNNING|main|n1||1|1|0|200000|UNLIMITED|None|\n"
      "4|FAILED|main|n[1-2]||2|1|1|99990|5:00|NonZeroExitCode|\n"
      "5|FAILED|main|n[1-2]||2|1|1|99000|5:00|NonZeroExitCode|\n"
      "6|FAILED|main|n1||1|1|1|99990|5:00|NonZeroExitCode|\n"
      "7|CONFIGURING|main|n2||1|1|1|200000|5:00|None|\n"
      "8|PENDING|main||n1|1-4|1|1|N/A|5:00|Resources|\n");
  Strings ids;
  for (const slurm::QueuedJob* job : jobs_hit(queue, {"n1"}, kNow)) ids.push_back(job->id);
  EXPECT_THAT(ids, ElementsAre("1", "4"));
  EXPECT_EQ(queue.at(0).time_limit_seconds, 93784);
  EXPECT_EQ(queue.at(2).time_limit_seconds, 0);
}

TEST(JobWatch, BuysNoMoreExpiredNodesThanJobsWaitFor) {
  const resolved::Cluster cluster = cluster_with(R"({"provisioningModel": "FLEX_START", "maxDuration": "600s"})");
  Records records;
  slurm::NodeStates states;
  for (const char* name : {"lab-a-0", "lab-a-1", "lab-a-2"}) {
    records[name].set_expired(true);
    states[name] = {{"DOWN"}};
  }
  const auto demand = [&](const std::string& named, int nodes, const std::string& reason) {
    return nodes_in_demand(
        cluster, machine_slots(cluster), records, states,
        slurm::parse_queue(fmt::format("1|PENDING|main||{}|{}|1|1|N/A|5:00|{}|", named, nodes, reason)));
  };
  EXPECT_THAT(demand("", 2, "Nodes required for job are DOWN"), ElementsAre("lab-a-0", "lab-a-1"));
  EXPECT_THAT(demand("lab-a-2", 1, "ReqNodeNotAvail, UnavailableNodes:lab-a-2"), ElementsAre("lab-a-2"));
  EXPECT_THAT(demand("", 2, "JobHeldUser"), IsEmpty());
  EXPECT_THAT(demand("", 2, "Dependency"), IsEmpty());
  records["lab-a-0"].clear_expired();
  EXPECT_THAT(demand("", 1, "Resources"), IsEmpty()) << "one is on its way";
  EXPECT_THAT(demand("", 2, "Resources"), ElementsAre("lab-a-1"));
}

}  // namespace
}  // namespace hostler::steward
