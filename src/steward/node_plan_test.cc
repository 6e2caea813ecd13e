#include "steward/node_plan.h"

#include <gmock/gmock.h>

#include "spec/sample_cluster.h"
#include "steward/sample_steps.h"

namespace hostler::steward {
namespace {

constexpr int64_t kNow = 1000;

struct Case {
  const char* about;
  // static, dynamic, login or held.
  std::string kind;
  // The record's fields, in JSON.
  std::string record;
  Presence machine;
  // Such as "IDLE+DRAIN:reason". Empty while Slurm is away.
  std::string slurm;
  std::string expected;
  rpc::AgentReport::Phase phase = rpc::AgentReport::READY;
  Rebuild rebuild = Rebuild::kNone;
  int64_t storage_wait_time = 0;
};

std::string decide(const Case& given) {
  const resolved::Cluster cluster =
      sample_cluster(R"("nodeSets": [{"id": "a", "computeId": "small", "suspendTime": "60s"}])");
  const MachineSlot slot{"n", given.kind == "login" ? rpc::LOGIN : rpc::COMPUTE, &cluster.node_sets(0),
                         given.kind == "dynamic", given.kind == "held"};
  const auto record = from_json<rpc::MachineRecord>("{" + given.record + "}");
  rpc::AgentReport report;
  report.set_phase(given.phase);
  report.set_message("the cause");
  const size_t colon = given.slurm.find(':');
  const slurm::NodeState state{
      split(given.slurm.substr(0, colon), '+'), colon == std::string::npos ? "" : given.slurm.substr(colon + 1),
      given.slurm == "IDLE+CLOUD" ? kNow - 61 : kNow, given.slurm.starts_with("UNKNOWN+busy") ? 2 : 0};
  NodeView node{slot, record, given.machine, &report, given.slurm.empty() ? nullptr : &state, given.rebuild, 300, kNow};
  node.storage_wait_time = given.storage_wait_time;
  return in_words(next_step(node));
}

constexpr auto kAbsent = Presence::kAbsent;
constexpr auto kRunning = Presence::kRunning;
constexpr auto kReady = rpc::AgentReport::READY;
const std::string kMade = R"("identity": "x", "createTime": 999)";
const std::string kAdmitted = kMade + R"(, "admitted": true)";
const std::string kJoined = kAdmitted + R"(, "joined": true)";
const std::string kResting = R"("failure": "boom", "retryTime": 1001)";

void check(const std::vector<Case>& cases) {
  for (const Case& given : cases) EXPECT_EQ(decide(given), given.expected) << given.about;
}

TEST(NodePlan, BringsNodesUp) {
  check({{"static nodes need no Slurm", "static", "", kAbsent, "", "create"},
         {"slurmd waits for slurmctld", "static", kMade, kRunning, "", ""},
         {"then it starts", "static", kMade, kRunning, "UNKNOWN", "admit"},
         {"not before Slurm has heard", "static", kAdmitted, kRunning, "UNKNOWN", ""},
         {"registered", "static", kAdmitted, kRunning, "IDLE", "join"},
         {"a login node needs no Slurm", "login", kMade, kRunning, "", "join"},
         {"in the pool", "dynamic", "", kAbsent, "IDLE+POWERED_DOWN", ""},
         {"for a job", "dynamic", "", kAbsent, "ALLOCATED+POWERING_UP", "create"},
         {"not in the request's second", "dynamic", R"("identity": "x", "resumed": true, "createTime": 1000)", kRunning,
          "MIXED+POWERING_UP", ""},
         {"in the next", "dynamic", kMade + R"(, "resumed": true)", kRunning, "MIXED+POWERING_UP", "admit"},
         {"a static node never stays off", "static", "", kAbsent, "IDLE+POWERED_DOWN", "POWER_UP"},
         {"and keeps a new machine", "static", kMade, kRunning, "IDLE+POWERED_DOWN", "POWER_UP"},
         {"which must seem to boot later", "static", kMade, kRunning, "IDLE+POWERING_UP", "note resume"},
         {"but not a used one", "static", kJoined, kRunning, "IDLE+POWERED_DOWN", "delete: Slurm powered it down"}});
}

TEST(NodePlan, TakesNodesAway) {
  check({{"Slurm's wish", "dynamic", kJoined, kRunning, "IDLE+POWERING_DOWN", "delete: Slurm powered it down"},
         {"its own shorter time", "dynamic", kJoined, kRunning, "IDLE+CLOUD", "POWER_DOWN"},
         {"not a static one", "static", kJoined, kRunning, "IDLE+CLOUD", ""},
         {"nothing without Slurm", "dynamic", kJoined, kRunning, "", ""},
         {"a cycle that was missed", "dynamic", kJoined, kRunning, "MIXED+POWERING_UP",
          "delete: Slurm asked for a new one"}});
}

TEST(NodePlan, LeadsOutOfEveryFailure) {
  check({{"script", "dynamic", kAdmitted + R"(, "resumed": true)", kRunning, "MIXED+POWERING_UP", "fail: the cause",
          rpc::AgentReport::FAILED},
         {"too slow", "static", R"("identity": "x", "admitted": true, "createTime": 1)", kRunning, "UNKNOWN",
          "fail: not up after 5m: slurmd never registered"},
         {"the wait for storage does not count", "static", R"("identity": "x", "admitted": true, "createTime": 1)",
          kRunning, "UNKNOWN", "", kReady, Rebuild::kNone, kNow - 299},
         {"died", "static", kMade, Presence::kStopped, "", "fail: its machine stopped while starting"},
         {"cause into Slurm", "dynamic", kResting, kAbsent, "MIXED+POWERING_UP", "DOWN: hostler: boom"},
         {"in place of an earlier one", "static", kResting, kAbsent, "DOWN:hostler: its machine is gone",
          "DOWN: hostler: boom"},
         {"then off", "dynamic", kResting, kAbsent, "DOWN+POWERING_UP:hostler: boom", "POWER_DOWN: hostler: boom"},
         {"rests", "dynamic", kResting, kAbsent, "DOWN+POWERED_DOWN:hostler: boom", ""},
         {"rested", "dynamic", R"("failure": "boom")", kAbsent, "DOWN+POWERED_DOWN:hostler: boom", "retry"},
         {"back in the pool", "dynamic", "", kAbsent, "DOWN+POWERED_DOWN:hostler: boom", "IDLE"},
         {"Slurm's own limit", "dynamic", "", kAbsent, "DOWN+POWERED_DOWN:ResumeTimeout reached", "IDLE"},
         {"logs are kept", "static", kMade + "," + kResting, kRunning, "DOWN:hostler: boom", ""},
         {"lost", "static", kJoined, kAbsent, "ALLOCATED", "DOWN: hostler: its machine was lost"},
         {"and then", "static", kJoined, kAbsent, "DOWN:hostler: x", "delete: its machine was lost"},
         {"its jobs are requeued", "static", "", kAbsent, "ALLOCATED", "DOWN: hostler: its machine is gone"},
         {"also after a reboot", "static", kMade, kRunning, "UNKNOWN+busy", "DOWN: hostler: its machine is gone"},
         {"a lost dynamic one is not remade", "dynamic", "", kAbsent, "DOWN:hostler: x", "POWER_DOWN: hostler: x"}});
  EXPECT_EQ(retry_delay_seconds(1), 10);
  EXPECT_EQ(retry_delay_seconds(3), 40);
  EXPECT_EQ(retry_delay_seconds(1000), 600);
}

TEST(NodePlan, LeavesAPersonsDecisionsAlone) {
  check({{"drained", "static", kJoined, kRunning, "IDLE+DRAIN:bad fan", ""},
         {"down", "dynamic", "", kAbsent, "DOWN+POWERED_DOWN:bad fan", ""},
         {"their reason stays", "static", "", kAbsent, "ALLOCATED+DRAIN:bad fan", "DOWN: bad fan"}});
}

TEST(NodePlan, DrainsBeforeItRebuilds) {
  const std::string drained = fmt::format("+DRAIN:hostler: {}", kUpdateReason);
  check({{"first", "static", kJoined, kRunning, "IDLE", fmt::format("DRAIN: hostler: {}", kUpdateReason), kReady,
          Rebuild::kWhenIdle},
         {"jobs", "static", kJoined, kRunning, "MIXED" + drained, "", kReady, Rebuild::kWhenIdle},
         {"idle", "static", kJoined, kRunning, "IDLE" + drained, "delete: an update rebuilds it", kReady,
          Rebuild::kWhenIdle},
         {"gone", "static", "", kAbsent, "DOWN" + drained, "UNDRAIN"},
         {"untried", "static", kJoined, kRunning, "IDLE" + drained, "", kReady, Rebuild::kAfterTrial},
         {"halted", "static", kJoined, kRunning, "IDLE" + drained, "RESUME", kReady, Rebuild::kHalted},
         {"no drain", "static", kJoined, kRunning, "MIXED", "delete: an update rebuilds it", kReady, Rebuild::kNow},
         {"held", "held", kJoined, kRunning, "MIXED" + drained, ""},
         {"held is not remade", "held", "", kAbsent, "IDLE" + drained, ""}});
}

}  // namespace
}  // namespace hostler::steward
