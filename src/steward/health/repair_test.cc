#include <gmock/gmock.h>

#include <array>

#include "spec/sample_cluster.h"
#include "steward/health/fault_log.h"
#include "steward/health/rations.h"
#include "steward/health/repair_plan.h"

namespace hostler::steward {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kNow = 1'000'000;

resolved::Cluster ten_nodes(const std::string& checks = {}) {
  return sample_cluster(R"("nodeSets": [{"id": "a", "computeId": "gpu", "staticNodeCount": 10}])",
                        fmt::format(R"("healthChecks": {{{}}})", checks));
}

struct Patient {
  // The repair's fields beyond its check and times, in JSON. Empty for none.
  std::string repair;
  // Such as "IDLE+DRAIN:reason".
  std::string slurm = "IDLE+DRAIN:hostler: check gpu-ecc failed: bad";
  // Empty if they pass.
  std::string failing = "gpu-ecc";
  std::string checks;
  int age = 0;
  std::string bad_host;
  bool has_turn = true;
  int64_t replace_time = 0;
};

std::string decide(const Patient& given) {
  const resolved::Cluster cluster = ten_nodes(given.checks);
  const MachineSlot slot{"n", rpc::COMPUTE, &cluster.node_sets(0)};
  auto record = from_json<rpc::MachineRecord>(R"({"identity": "x", "admitted": true, "joined": true})");
  if (!given.repair.empty()) {
    *record.mutable_repair() = from_json<rpc::Repair>(fmt::format(
        R"({{"check": "{}", "since": {}, "stageTime": {}, {}}})", given.failing.empty() ? "gpu-ecc" : given.failing,
        kNow - given.age, kNow - given.age, given.repair));
  }
  auto report = from_json<rpc::AgentReport>(R"({"phase": "READY", "bootId": "now", "health": {}})");
  if (!given.failing.empty()) {
    *report.mutable_health()->add_results() = from_json<rpc::CheckResult>(
        fmt::format(R"({{"name": "{}", "outcome": "FAILED", "message": "bad"}})", given.failing));
  }
  const size_t colon = given.slurm.find(':');
  const slurm::NodeState state{split(given.slurm.substr(0, colon), '+'),
                               colon == std::string::npos ? "" : given.slurm.substr(colon + 1)};
  const NodeView node{
      .slot = slot, .record = record, .machine = Presence::kRunning, .report = &report, .slurm = &state, .now = kNow};
  const RepairPlan plan = plan_repair({node, given.bad_host, given.has_turn, given.replace_time});
  constexpr std::array kNames{"",       "note",    "drain",  "evict",   "down",   "restart",
                              "reboot", "replace", "settle", "give up", "mended", "forget"};
  return plan.step == RepairStep::kNone ? plan.activity : kNames.at(static_cast<size_t>(plan.step));
}

std::string after(const std::string& stage) { return fmt::format(R"("stage": "{}", "evicted": true)", stage); }

TEST(Repair, ClimbsFromADrainToAReplacement) {
  EXPECT_EQ(decide({.slurm = "IDLE", .failing = ""}), "");
  EXPECT_EQ(decide({.slurm = "MIXED"}), "note");
  EXPECT_EQ(decide({.repair = R"("stage": "DRAINED")", .slurm = "MIXED"}), "drain");
  EXPECT_EQ(decide({.repair = R"("stage": "DRAINED")"}), "evict");
  EXPECT_EQ(decide({.repair = after("DRAINED")}), "restart");
  EXPECT_EQ(decide({.repair = after("RESTARTED") + R"(, "underWay": true)"}), "settle");
  EXPECT_EQ(decide({.repair = after("RESTARTED")}), "reboot");
  EXPECT_EQ(decide({.repair = after("REBOOTED") + R"(, "underWay": true, "bootId": "now")"}), "rebooting it");
  EXPECT_EQ(decide({.repair = after("REBOOTED") + R"(, "underWay": true, "bootId": "earlier")"}), "settle");
  EXPECT_EQ(decide({.repair = after("REBOOTED")}), "replace");
  EXPECT_EQ(decide({.repair = after("REBOOTED"), .failing = ""}), "mended");
}

TEST(Repair, GoesOnlyAsFarAsItMay) {
  EXPECT_EQ(decide({.repair = after("RESTARTED"), .checks = R"("disabledNodeActions": ["REBOOT"])"}), "replace");
  EXPECT_EQ(decide({.repair = after("REBOOTED"), .checks = R"("disabledNodeActions": ["RECREATE"])"}),
            "nothing more can be done to it");
  EXPECT_EQ(decide({.repair = after("DRAINED"), .slurm = "MIXED", .checks = R"("disabledNodeActions": ["CORDON"])"}),
            "");
  EXPECT_EQ(decide({.repair = after("DRAINED"), .has_turn = false}), "waiting for its turn to be mended");
  EXPECT_THAT(decide({.repair = after("REPLACED"), .replace_time = kNow + 1}), HasSubstr("failed too"));
  EXPECT_THAT(decide({.repair = after("DRAINED"), .slurm = "IDLE+DRAIN:new fans"}), HasSubstr("left alone"));
}

TEST(Repair, SparesJobsThatMayYetEndWell) {
  const std::string busy = "MIXED+DRAIN:hostler: check mounts failed: bad";
  Patient stalled{.repair = R"("stage": "DRAINED")", .slurm = busy, .failing = "mounts", .age = 299};
  EXPECT_EQ(decide(stalled), "waiting for the server; its jobs go on");
  stalled.age = 300;
  EXPECT_EQ(decide(stalled), "evict");

  EXPECT_EQ(decide({.repair = R"("stage": "DRAINED")",
                    .slurm = "MIXED+DRAIN:hostler: check disk failed: bad",
                    .failing = "disk"}),
            "waiting for its jobs to end");

  Patient ending{.repair = after("DRAINED"), .slurm = "IDLE+COMPLETING+DRAIN:hostler: check gpu-ecc failed: bad"};
  EXPECT_EQ(decide(ending), "waiting for its jobs to end");
  ending.age = 91;
  EXPECT_EQ(decide(ending), "down");
}

TEST(Repair, RequeuesAgainWhileJobsRun) {
  Patient busy{.repair = after("DRAINED"), .slurm = "MIXED+DRAIN:hostler: check gpu-ecc failed: bad"};
  EXPECT_EQ(decide(busy), "waiting for its jobs to end");
  busy.age = 91;
  EXPECT_EQ(decide(busy), "evict");
}

TEST(Repair, TakesNoReasonOfSlurmsForAPersons) {
  for (const char* state : {"IDLE+DRAIN+INVALID_REG:gres/gpu count reported lower than configured (1 < 2)",
                            "IDLE+DRAIN:Epilog error", "IDLE+DRAIN:Kill task failed (JobId=7 StepId=0)"}) {
    EXPECT_EQ(decide({.repair = after("RESTARTED"), .slurm = state}), "drain") << state;
  }
}

TEST(Repair, LeavesABadHostAtOnce) {
  EXPECT_EQ(decide({.repair = after("DRAINED"), .bad_host = "it failed thrice"}), "replace");
}

TEST(Rations, AreAFifthOfANodeSetAndPauseAfterFailures) {
  const resolved::Cluster cluster = ten_nodes();
  const std::vector<MachineSlot> slots = machine_slots(cluster);
  Records records;
  for (const MachineSlot& slot : slots) records[slot.name];
  const MachineSlot& last = slots.back();
  records["lab-a-0"].mutable_repair()->set_under_way(true);
  Rations rations(slots, records, 0);
  EXPECT_TRUE(rations.has_turn(last));
  rations.take_turn(last);
  EXPECT_FALSE(rations.has_turn(last));
  EXPECT_EQ(repair_ration(4), 1);

  const auto failed = from_json<rpc::Repair>(R"({"failedReplacements": 1, "failureTime": 100})");
  *records["lab-a-0"].mutable_repair() = failed;
  EXPECT_EQ(Rations(slots, records, 0).replace_time(last, {}), 0);
  EXPECT_EQ(Rations(slots, records, 0).replace_time(last, failed), 130);
  *records["lab-a-1"].mutable_repair() = failed;
  EXPECT_EQ(Rations(slots, records, 0).replace_time(last, {}), 160);
  EXPECT_EQ(Rations(slots, records, 101).replace_time(last, failed), 0);
  EXPECT_EQ(replacement_pause_seconds(1000), 3600);
}

class Faults : public testing::Test {
 public:
  void add(const std::string& node, int64_t time) {
    rpc::Fault fault = from_json<rpc::Fault>(fmt::format(
        R"({{"node": "{0}", "host": "h-{0}", "kind": "gpu-ecc", "blamesHost": true, "jobs": ["{1}"]}})", node, time));
    fault.mutable_time()->set_seconds(time);
    log.gather(fault, "a", 4);
    log.commit();
  }

  TemporaryFolder folder;
  State state{folder.path() / "state.db"};
  FaultLog log{state};
};

TEST_F(Faults, KeepAHostOutAtTheThirdWithinAWeek) {
  add("n", kNow);
  add("n", kNow + 1000);
  EXPECT_EQ(log.objection("h-n", kNow + 1000), "");
  EXPECT_THAT(log.hosts_to_avoid(kNow + 1000), ElementsAre("h-n"));
  add("n", kNow + 2000);
  EXPECT_EQ(FaultLog(state).objection("h-n", kNow + 2000), "its host h-n has failed 3 times in 7 days");
  EXPECT_EQ(log.objection("h-n", kNow + (int64_t{7} * 86400)), "");
  EXPECT_EQ(faults_of_job(state, std::to_string(kNow)).size(), 1U);

  log.forgive("h-n");
  EXPECT_THAT(FaultLog(state).hosts_to_avoid(kNow + 2000), IsEmpty());
  EXPECT_EQ(faults_of_node(state, "n").size(), 3U);
}

TEST_F(Faults, ThatMostOfASetSharesCountAgainstNoHost) {
  add("n", kNow);
  add("m", kNow + 1);
  EXPECT_EQ(log.faults_of("h-n", kNow), 1);
  add("o", kNow + 2);
  EXPECT_EQ(log.faults_of("h-n", kNow), 0);
  EXPECT_THAT(judge_hosts(read_faults(state), kNow), IsEmpty());
}

}  // namespace
}  // namespace hostler::steward
