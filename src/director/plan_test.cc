#include "director/plan.h"

#include <gmock/gmock.h>

#include "slurm/jobs.h"
#include "spec/sample_cluster.h"
#include "spec/sample_hosts.h"

namespace hostler::director {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

resolved::Cluster with_set(const std::string& fields, const std::string& more = {}, const std::string& top = {}) {
  return sample_cluster(R"("nodeSets": [{"id": "a", "computeId": "small", )" + fields + "}]" + more, top);
}

Strings changes(const api::Plan& plan) {
  Strings lines;
  for (const api::Change& change : plan.changes()) {
    lines.push_back(fmt::format("{} {} {}", api::Change::Action_Name(change.action()), change.kind(), change.name()));
  }
  return lines;
}

Strings effects(const api::Plan& plan) {
  Strings lines;
  for (const api::JobEffect& job : plan.jobs())
    lines.push_back(fmt::format("{} {}: {}", job.id(), api::JobEffect::Kind_Name(job.kind()), job.cause()));
  return lines;
}

const std::string kScratch = R"("storageResources": {"s": {"config": {"newBucket": {"bucket": "one"}}}})";

TEST(Plan, UnchangedClusterHasNothingToDo) {
  const resolved::Cluster cluster = with_set(R"("staticNodeCount": 2)");
  const api::Plan plan = make_plan(&cluster, cluster, {});
  EXPECT_EQ(plan.action(), api::Plan::KEEP);
  EXPECT_THAT(plan.changes(), IsEmpty());
  EXPECT_THAT(plan.restarts(), IsEmpty());
}

TEST(Plan, ProtectedStorageStaysUntilTheProtectionIsLifted) {
  const resolved::Cluster open = sample_cluster("", kScratch);
  const resolved::Cluster guarded = sample_cluster(
      "",
      R"("storageResources": {"s": {"config": {"newBucket": {"bucket": "one"}}, "deletionProtection": {"enabled": true}}})");
  EXPECT_THAT([&] { require_deletable(guarded); }, ThrowsMessage<Error>(HasSubstr("protected")));
  EXPECT_THAT([&] { require_changeable(guarded, sample_cluster("")); }, ThrowsMessage<Error>(HasSubstr("protected")));
  require_changeable(guarded, open);
  require_deletable(open);
  EXPECT_THAT(changes(make_plan(&guarded, open, {})), ElementsAre("CHANGE storage s"));
}

TEST(Plan, NamesNodesThatGoAndTheJobsOnThem) {
  const resolved::Cluster before = with_set(R"("staticNodeCount": 4)");
  resolved::Cluster after = with_set(R"("staticNodeCount": 1, "maxDynamicNodeCount": 1)");
  const rpc::JobList jobs = slurm::parse_jobs(
      "1|u|RUNNING|main|lab-a-0||1\n2|u|RUNNING|main|lab-a-3||1\n3|u|PENDING|main||lab-a-2|1\n4|u|PENDING|main|||2\n5|"
      "u|PENDING|main|||3\n");
  const api::Plan plan = make_plan(&before, after, jobs);
  EXPECT_THAT(changes(plan), ElementsAre("CHANGE nodes lab-a-1", "REMOVE nodes lab-a-[2-3]"));
  EXPECT_THAT(plan.restarts(), ElementsAre("slurmctld", "slurmd"));
  EXPECT_THAT(effects(plan), ElementsAre("2 AWAITED: lab-a-3 goes", "3 DROPPED: lab-a-2 goes",
                                         "5 DROPPED: it needs 3 nodes, and 2 are left"));
  after.set_no_drain(true);
  EXPECT_EQ(effects(make_plan(&before, after, jobs)).front(), "2 INTERRUPTED: lab-a-3 goes");
}

TEST(Plan, NewScriptsRestartNoDaemon) {
  const resolved::Cluster before = with_set(R"("staticNodeCount": 2)", R"(, "prologBashScripts": ["true"])");
  const api::Plan plan = make_plan(&before,
                                   with_set(R"("staticNodeCount": 2, "computeInstance": {"startupScript": "true"})",
                                            R"(, "prologBashScripts": [":"])"),
                                   {});
  EXPECT_THAT(changes(plan), ElementsAre("REBUILD nodes lab-a-[0-1]", "CHANGE prolog 1 script"));
  EXPECT_THAT(plan.restarts(), IsEmpty());
}

TEST(Plan, ShowsThePriceAndTheUsers) {
  const resolved::Cluster before = with_set(R"("staticNodeCount": 2, "pricePerHour": 1.5)");
  const api::Plan plan = make_plan(&before,
                                   with_set(R"("staticNodeCount": 2, "maxDynamicNodeCount": 1, "pricePerHour": 2)", "",
                                            R"("users": [{"name": "bob"}])"),
                                   {});
  EXPECT_THAT(changes(plan), ElementsAre("ADD nodes lab-a-2", "CHANGE node set a", "ADD user bob"));
  EXPECT_EQ(plan.price_before().most_per_hour(), 3);
  EXPECT_EQ(plan.price_after().static_per_hour(), 4);
  EXPECT_EQ(plan.price_after().most_per_hour(), 6);
}

TEST(Plan, OnlyStorageThatTheClusterMadeCountsAsLostData) {
  const resolved::Cluster made = sample_cluster("", kScratch);
  const api::Plan plan = make_plan(&made, sample_cluster(""), {});
  EXPECT_TRUE(plan.deletes_data());
  EXPECT_THAT(data_loss_error(plan).what(), HasSubstr("the storage s,"));
  const resolved::Cluster borrowed = sample_cluster("", replace_all(kScratch, "newBucket", "existingBucket"));
  EXPECT_FALSE(make_plan(&borrowed, sample_cluster(""), {}).deletes_data());
}

TEST(Plan, RefusesToChangeWhatIsFixed) {
  const resolved::Cluster before = sample_cluster("", kScratch);
  resolved::Cluster moved = before;
  moved.set_provider("gce");
  const std::vector<std::pair<resolved::Cluster, std::string>> cases{
      {moved, "cannot move to gce"},
      {sample_cluster("", replace_all(kScratch, "one", "two")), "cannot become another resource"},
      {sample_cluster(R"("loginNodes": {"storageConfigs": [{"id": "s", "localMount": "/home"}]})", kScratch),
       "/home is on"},
      {sample_cluster("", R"("local": {"image": "/srv/root"})"), "local.image is fixed"},
      {sample_cluster("", R"("local": {"internet": true})"), "local.internet is fixed"}};
  for (const auto& [after, message] : cases) {
    EXPECT_THAT([&] { require_changeable(before, after); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

Strings details(const api::Plan& plan) {
  Strings lines;
  for (const api::Change& change : plan.changes()) lines.push_back(change.name() + ": " + change.detail());
  return lines;
}

TEST(Plan, IntroducesEachHost) {
  EXPECT_THAT(
      details(make_plan(nullptr, sample_hosts({{"Head", {}}, {"node1", {"t4", "l4", "t4"}}}), {})),
      ElementsAre("Head: controller, login, node set gpu; 10.0.0.100; 8 CPUs, 16 GiB",
                  "node1: node set gpu; 10.0.0.49; 8 CPUs, 16 GiB, 1 l4 GPU, 2 t4 GPUs", "main: Head,node1 (default)"));
}

TEST(Plan, OffersAHostsNewShapeAndNamesTheJobsThatItWaitsFor) {
  const resolved::Cluster before = sample_hosts({{"Head", {}}, {"node1", {"t4", "t4"}}, {"node2", {}}, {"node3", {}}});
  const api::Plan plan = make_plan(
      &before, sample_hosts({{"node1", {"t4"}}, {"node3", {}}, {"node4", {}}}),
      slurm::parse_jobs("1|ada|RUNNING|main|node1||1\n2|ada|RUNNING|main|node2||1\n3|ada|RUNNING|main|node3||1\n"));
  EXPECT_THAT(
      details(plan),
      ElementsAre("Head: roles: controller, login, node set gpu -> controller, login; drained first",
                  "node1: now has 1 t4 GPU instead of 2 t4 GPUs (without /dev/nvidia1); drained first",
                  "node4: node set gpu; 10.0.0.52; 8 CPUs, 16 GiB", "node2: drained first; hostler is taken off it",
                  "main: hosts: Head,node[1-3] -> node[1,3-4]"));
  EXPECT_THAT(effects(plan), ElementsAre("1 AWAITED: node1 is changed", "2 AWAITED: node2 goes"));
}

}  // namespace
}  // namespace hostler::director
