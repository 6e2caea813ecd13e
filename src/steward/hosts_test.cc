#include <gmock/gmock.h>

#include <array>

#include "slurm/config.h"
#include "slurm/jobs.h"
#include "spec/sample_hosts.h"
#include "steward/accounting/costs.h"
#include "steward/holds.h"
#include "steward/host_plan.h"
#include "steward/host_status.h"
#include "steward/rebuilds.h"

namespace hostler::steward {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

constexpr int64_t kNow = 1000;

struct Case {
  // The record's fields, in JSON.
  std::string record;
  // Such as "IDLE+DRAIN:reason". Empty while Slurm is away.
  std::string slurm;
  std::string step;
  // The state, with "*" if `deploy` waits for it though it is active.
  std::string state;
  std::string report = R"("phase": "READY")";
  // As measured. The cluster has two.
  std::optional<Strings> gpus = Strings{"t4", "t4"};
  Contact contact = Contact::kHeard;
  Rebuild rebuild = Rebuild::kNone;
};

void check(const std::string& name, const Case& given) {
  SCOPED_TRACE(fmt::format("{}: {{{}}} {} {{{}}}", name, given.record, given.slurm, given.report));
  const resolved::Cluster cluster = sample_hosts({{name, {"t4", "t4"}}});
  const MachineSlot slot = machine_slots(cluster).back();
  const auto record = from_json<rpc::MachineRecord>("{" + given.record + "}");
  auto report = from_json<rpc::AgentReport>("{" + given.report + "}");
  if (given.gpus) *report.mutable_hardware() = sample_shape(*given.gpus);
  const size_t colon = given.slurm.find(':');
  const slurm::NodeState slurm{split(given.slurm.substr(0, colon), '+'),
                               colon == std::string::npos ? "" : given.slurm.substr(colon + 1)};
  const HostView host{{.slot = slot,
                       .record = record,
                       .report = &report,
                       .slurm = given.slurm.empty() ? nullptr : &slurm,
                       .rebuild = given.rebuild,
                       .now = kNow},
                      given.contact};
  constexpr std::array kNames{"silent", "back",  "hardware", "admit", "join",
                              "fail",   "retry", "scripts",  "drain", "resume"};
  const auto step = next_step(host);
  EXPECT_EQ(step ? kNames.at(static_cast<size_t>(step->kind)) + (step->reason.empty() ? "" : ": " + step->reason) : "",
            given.step);
  const rpc::Node node = describe_host(host, cluster);
  EXPECT_EQ(rpc::Node::State_Name(node.state()) + (node.outdated() ? "*" : ""), given.state);
}

const std::string kNew = R"("identity": "x", "createTime": 990)";
const std::string kAdmitted = kNew + R"(, "admitted": true)";
const std::string kJoined = kAdmitted + R"(, "joined": true)";
const std::string kScriptFailed = R"("phase": "FAILED", "message": "boom")";
const std::string kSlurmdFailed = R"("phase": "FAILED", "message": "boom", "daemon": "slurmd")";

TEST(HostPlan, JoinsOnceItIsMeasuredAndRegistered) {
  for (const Case& given : std::vector<Case>{
           {"", "UNKNOWN", "", "CREATING"},
           {.record = kNew, .slurm = "UNKNOWN", .state = "CREATING", .gpus = std::nullopt},
           {kNew, "", "", "CREATING"},
           {kNew, "UNKNOWN", "admit", "CREATING"},
           {kAdmitted, "UNKNOWN", "", "CREATING"},
           {kAdmitted, "IDLE", "join", "CREATING"},
           {kAdmitted, "DOWN:fans", "join", "CREATING"},
           {kJoined, "DOWN:fans", "", "ACTIVE"},
           {kAdmitted, "IDLE+DRAIN+INVALID_REG:Low CPUs", "fail: Slurm refused it: Low CPUs", "FAILED"},
           {R"("identity": "x", "admitted": true)", "UNKNOWN", "fail: not up after 5m: slurmd never registered",
            "CREATING"},
           {R"("identity": "x", "admitted": true, "retryTime": 990)", "UNKNOWN", "", "CREATING"},
       }) {
    check("node1", given);
  }
}

TEST(HostPlan, RestsAfterAFailureAndTriesAgainInPlace) {
  const std::string resting = kAdmitted + R"(, "failure": "boom", "retryTime": 1001)";
  const std::string due = kAdmitted + R"(, "failure": "boom")";
  for (const Case& given : std::vector<Case>{
           {kAdmitted, "UNKNOWN", "fail: boom", "REPAIRING", kScriptFailed},
           {kJoined, "IDLE", "fail: boom", "REPAIRING", kScriptFailed},
           {kJoined, "IDLE", "", "REPAIRING", kSlurmdFailed},
           {resting, "MIXED", "drain: hostler: boom", "FAILED", kScriptFailed},
           {resting, "IDLE+DRAIN:hostler: boom", "", "FAILED", kScriptFailed},
           {resting, "IDLE+DRAIN:hostler: boom", "retry", "FAILED"},
           {due, "IDLE+DRAIN:hostler: boom", "scripts", "CREATING", kScriptFailed},
           {due, "MIXED+DRAIN:hostler: boom", "retry", "CREATING", kScriptFailed},
           {due, "IDLE+DRAIN:hostler: boom", "retry", "CREATING", kSlurmdFailed},
           {kJoined, "IDLE+DRAIN:hostler: boom", "resume", "ACTIVE*"},
       }) {
    check("node1", given);
  }
  check("Head", {kAdmitted, "", "", "FAILED", kScriptFailed});
}

TEST(HostPlan, SilenceOnlyKeepsNewJobsAway) {
  const std::string silent = kJoined + R"(, "silentSince": 900)";
  const std::string drained = "MIXED+DRAIN:hostler: its agent does not answer";
  const auto unheard = [](Case given, Contact contact = Contact::kSilent) {
    given.contact = contact;
    return given;
  };
  for (const Case& given : std::vector<Case>{
           unheard({kJoined, "MIXED", "", "ACTIVE"}, Contact::kAwaited),
           unheard({kJoined, "MIXED", "silent", "ACTIVE"}),
           unheard({silent, "MIXED", "drain: hostler: its agent does not answer", "REPAIRING"}),
           unheard({silent, drained, "", "REPAIRING"}),
           unheard({silent, drained, "", "REPAIRING"}, Contact::kAwaited),
           unheard({silent, "IDLE+DRAIN:fans", "", "REPAIRING"}),
           {silent, drained, "back", "REPAIRING"},
           {kJoined, drained, "resume", "ACTIVE*"},
       }) {
    check("node1", given);
  }
}

TEST(HostPlan, ChangedHardwareDrainsUntilTheShapesAgree) {
  const std::string ready = R"("phase": "READY")";
  const std::string change = "its hardware has changed: 1 t4 GPU instead of 2 t4 GPUs (without /dev/nvidia1)";
  const std::string changed = kJoined + fmt::format(R"(, "hardwareChange": "{}")", change);
  const Strings one{"t4"};
  for (const Case& given : std::vector<Case>{
           {kJoined, "MIXED", "hardware: " + change, "ACTIVE", ready, one},
           {kNew, "UNKNOWN", "hardware: " + change, "CREATING", ready, one},
           {kJoined, "IDLE", "hardware: its GPUs cannot be listed: hung", "ACTIVE", ready + R"(, "gpuFault": "hung")",
            Strings()},
           {changed, "MIXED", "drain: hostler: " + change, "REPAIRING", ready, one},
           {changed, "IDLE+DRAIN+INVALID_REG:gres/gpu count reported lower", "drain: hostler: " + change, "REPAIRING",
            ready, one},
           {changed, "IDLE+DRAIN:hostler: " + change, "", "REPAIRING*", ready, std::nullopt},
           {changed, "IDLE+DRAIN:hostler: " + change, "hardware", "REPAIRING"},
           {kJoined, "IDLE+DRAIN+INVALID_REG:hostler: " + change, "", "ACTIVE*"},
           {kJoined, "IDLE+DRAIN:Low RealMemory", "resume", "ACTIVE"},
       }) {
    check("node1", given);
  }
  check("node1", {changed, "IDLE+DRAIN:hostler: " + change, "scripts", "REPAIRING", ready, one, Contact::kHeard,
                  Rebuild::kWhenIdle});
  check("Head", {changed, "IDLE", "drain: hostler: " + change, "ACTIVE", ready, one});
}

TEST(HostPlan, NewScriptsWaitForTheJobs) {
  const std::string reason = "hostler: an update runs its start-up script again";
  const auto with = [](Rebuild rebuild, Case given) {
    given.rebuild = rebuild;
    return given;
  };
  for (const char* name : {"node1", "Head"}) {
    check(name, with(Rebuild::kWhenIdle, {kJoined, "MIXED", "drain: " + reason, "ACTIVE*"}));
    check(name, with(Rebuild::kWhenIdle, {kJoined, "MIXED+DRAIN:" + reason, "", "ACTIVE*"}));
    check(name, with(Rebuild::kWhenIdle, {kJoined, "IDLE+DRAIN:" + reason, "scripts", "ACTIVE*"}));
    check(name, with(Rebuild::kWhenIdle, {kJoined, "", "", "ACTIVE*"}));
    check(name, with(Rebuild::kNow, {kJoined, "MIXED", "scripts", "ACTIVE*"}));
  }
  check("node1", with(Rebuild::kAfterTrial, {kJoined, "IDLE+DRAIN:" + reason, "", "ACTIVE*"}));
  check("node1", with(Rebuild::kHalted, {kJoined, "IDLE+DRAIN:" + reason, "resume", "ACTIVE*"}));
  check("Head", with(Rebuild::kWhenIdle, {kJoined, "", "scripts", "FAILED", kScriptFailed}));
}

TEST(HostRebuilds, AreNotHeldUpByAHostThatIsAway) {
  OrderBook::Inputs inputs{sample_hosts({{"node1", {}}, {"node2", {}}, {"node3", {}}})};
  inputs.cluster.mutable_node_sets(0)->set_startup_script("#!/bin/sh\n");
  const OrderBook book(std::move(inputs));
  Records records;
  records["Head"].set_revision(book.revision(book.slots().front()));
  for (const char* name : {"node1", "node3"}) {
    records[name] = from_json<rpc::MachineRecord>("{" + kJoined + R"(, "revision": "host/old"})");
  }
  records["node1"].set_silent_since(1);
  records["node2"].set_name("node2");
  EXPECT_THAT(plan_rebuilds(book, records, nullptr, false), ElementsAre(Pair("node3", Rebuild::kWhenIdle)));
}

TEST(HostHolds, KeepABusyHostAsItWas) {
  const resolved::Cluster active = sample_hosts({{"Head", {}}, {"node1", {"t4", "t4"}}, {"node2", {}}, {"node3", {}}});
  const resolved::Cluster wanted = sample_hosts({{"node1", {"t4"}}, {"node3", {}}});
  EXPECT_THAT(leaving_nodes(active, wanted), ElementsAre("Head", "node1", "node2"));

  const rpc::JobList jobs = slurm::parse_jobs("1|ada|RUNNING|main|Head,node[1,3]||3\n");
  const resolved::Cluster held = with_holds(active, wanted, jobs);
  const std::string text = slurm::slurm_conf(held, {});
  EXPECT_THAT(text, testing::AllOf(HasSubstr("NodeName=Head "), HasSubstr("Gres=gpu:t4:2"), Not(HasSubstr("node2"))));
  EXPECT_EQ(describe_roles(machine_slots(held).front()), "controller, login, node set gpu");
  EXPECT_TRUE(same_message(with_holds(held, wanted, jobs), held));
  EXPECT_THAT(with_holds(held, wanted, {}).held_nodes(), IsEmpty());
}

TEST(HostCosts, AJobPaysForItsShareOfEachHostsOwnShape) {
  resolved::Cluster cluster = sample_hosts({{"node1", {"t4"}}, {"node2", {"t4", "t4", "t4", "t4"}}});
  cluster.mutable_node_sets(0)->set_price_per_hour(8);
  RateHistory history;
  for (const auto& [key, rate] : new_rates({}, cluster, {"Head", "node1", "node2"}, 0)) history[key] = {rate};
  const auto one_gpu = [](const std::string& user, const std::string& host) {
    return slurm::JobRecord{user, "lab", 0, 3600, {host}, 1, 1, 1};
  };
  const rpc::Usage usage =
      summarise_usage({one_gpu("ada", "node1"), one_gpu("bob", "node2")}, cluster, history, {0, 3600});
  ASSERT_EQ(usage.users_size(), 2);
  EXPECT_DOUBLE_EQ(usage.users(0).cost(), 8);
  EXPECT_DOUBLE_EQ(usage.users(1).cost(), 2);
  ASSERT_EQ(usage.node_sets_size(), 1);
  EXPECT_EQ(usage.node_sets(0).id(), "gpu");
  EXPECT_DOUBLE_EQ(usage.node_sets(0).idle_cost(), 6);
}

}  // namespace
}  // namespace hostler::steward
