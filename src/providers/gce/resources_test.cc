#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "providers/gce/accounts.h"
#include "providers/gce/changes.h"
#include "providers/gce/demand.h"
#include "providers/gce/gce_provider.h"
#include "providers/gce/inventory.h"
#include "providers/gce/own_machines.h"
#include "spec/sample_cluster.h"

// Nothing here calls the client.
namespace hostler::gce {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;

constexpr const char* kNodes =
    R"("nodeSets": [{"id": "cpu", "computeId": "small", "staticNodeCount": 2, "maxDynamicNodeCount": 3}])";

resolved::Cluster cloud_cluster(const std::string& top = {}, const std::string& slurm = kNodes) {
  resolved::Cluster cluster = sample_cluster(
      slurm, R"("provider": "gce", "project": "proj", "zone": "us-east4-b")" + (top.empty() ? "" : "," + top));
  cluster.set_uid("0123456789abcdef");
  return cluster;
}

std::string filestore(const char* tier, int size) {
  return fmt::format(R"("storageResources": {{"f": {{"config": {{"newFilestore":
      {{"filestore": "f", "tier": "{}", "fileShares": [{{"capacityGb": {}, "fileShare": "s"}}]}}}}}}}})",
                     tier, size);
}

Strings changes_of(const resolved::Cluster& before, const resolved::Cluster& after) {
  Strings lines;
  try {
    for (const api::Change& change : cloud_changes(before, after))
      lines.push_back(fmt::format("{} {} {}", api::Change::Action_Name(change.action()), change.kind(), change.name()));
  } catch (const Error& error) {
    lines.emplace_back(error.what());
  }
  return lines;
}

TEST(Marks, AreFoundAgainWhateverTheUserWrote) {
  const Mark mark{"lab", "0123456789abcdef"};
  EXPECT_TRUE(rc::check([&](const std::string& text) {
    RC_ASSERT(mark.is_on({{"description", mark.description(text + "[hostler other 1]")}}));
    RC_ASSERT(!mark.is_on({{"description", mark.description() + text + "."}}));
  }));
  EXPECT_TRUE(mark.is_on({{"labels", mark.labels("login", {{"team", "a"}})}}));
  EXPECT_FALSE(mark.is_on({{"labels", Mark{"lab", "ffff"}.labels("login")}}));
  EXPECT_FALSE(Mark::on({{"description", "[hostler lab ../../etc]"}}));
}

TEST(Policies, KeepOtherPeoplesBindings) {
  const Json original = Json::parse(R"({"etag": "e", "version": 3, "bindings": [
      {"role": "r", "members": ["user:a"], "condition": {"title": "t"}}, {"role": "s", "members": ["user:b"]}]})");
  Json policy = original;
  EXPECT_TRUE(add_binding(policy, "r", "serviceAccount:n"));
  EXPECT_TRUE(add_binding(policy, "s", "serviceAccount:n"));
  EXPECT_FALSE(add_binding(policy, "r", "serviceAccount:n"));
  EXPECT_EQ(policy["bindings"].item(0).dump(), original["bindings"].item(0).dump());
  EXPECT_TRUE(remove_members(policy, {"serviceAccount:n"}));
  EXPECT_EQ(policy.dump(), original.dump());
}

TEST(Demand, TellsWhatMustRunFromWhatMay) {
  Demand demand = demand_of(cloud_cluster({}, R"("nodeSets": [
      {"id": "cpu", "computeId": "small", "staticNodeCount": 2, "maxDynamicNodeCount": 3},
      {"id": "gpu", "computeId": "gpu", "staticNodeCount": 4, "capacity": [{"provisioningModel": "SPOT", "maxNodes": 3},
          {"provisioningModel": "ON_DEMAND"}]}])"));
  const auto amount = [&](const char* scope, const char* metric) {
    return std::pair(demand[scope][metric].least, demand[scope][metric].most);
  };
  EXPECT_EQ(amount("us-east4", "CPUS"), std::pair(4L, 10L));
  EXPECT_EQ(amount("us-east4", "N2_CPUS"), std::pair(6L, 6L));
  EXPECT_EQ(amount("us-east4", "PREEMPTIBLE_NVIDIA_A100_GPUS"), std::pair(0L, 6L));
  EXPECT_EQ(amount("us-east4", "SSD_TOTAL_GB"), std::pair(900L, 1200L));
  EXPECT_EQ(amount("", "NETWORKS"), std::pair(1L, 1L));
}

TEST(Demand, ListsAllThatIsBilled) {
  EXPECT_THAT(billed_items(cloud_cluster(filestore("ZONAL", 1024))),
              ElementsAre("controller: 1 of n2-standard-4 (100 GB pd-balanced), on demand",
                          "the controller's state: 100 GB pd-balanced", HasSubstr("login: 1 of n2-standard-2"),
                          HasSubstr("cpu: 2 to 5 of n1-standard-2"), "storage f: Filestore, 1024 GiB, ZONAL",
                          "Cloud NAT for lab-net", HasSubstr("a bucket")));
}

TEST(CloudChanges, ShowWhatHappensAndRefuseWhatCannot) {
  const resolved::Cluster plain = cloud_cluster();
  const resolved::Cluster stored = cloud_cluster(filestore("ZONAL", 1024));
  EXPECT_THAT(changes_of({}, plain), ElementsAre("ADD network lab-net", "ADD service account lab-controller",
                                                 "ADD service account lab-nodes"));
  EXPECT_THAT(changes_of(plain, plain), IsEmpty());
  EXPECT_THAT(changes_of(plain, cloud_cluster(R"("controller": {"machineType": "n2-standard-8"})")),
              ElementsAre("REBUILD controller lab-controller"));
  EXPECT_THAT(changes_of(plain, cloud_cluster(R"("controller": {"startupScript": "date"})")), IsEmpty());
  EXPECT_THAT(changes_of(stored, cloud_cluster(filestore("ZONAL", 2048))), ElementsAre("CHANGE storage f"));
  EXPECT_THAT(changes_of(stored, cloud_cluster(filestore("REGIONAL", 1024))),
              ElementsAre(HasSubstr("storage f cannot change")));
  EXPECT_THAT(changes_of(plain, cloud_cluster(R"("controller": {"zone": "us-east4-c"})")),
              ElementsAre(HasSubstr("zone cannot change")));
}

TEST(CloudSteps, WaitOnlyForWhatTheyNeed) {
  const resolved::Cluster cluster = cloud_cluster(R"("storageResources": {
      "f": {"config": {"newFilestore": {"filestore": "f", "tier": "ZONAL", "fileShares": [{"capacityGb": 1024, "fileShare": "s"}]}}},
      "l": {"config": {"newLustre": {"lustre": "l", "filesystem": "fs", "capacityGb": 18000}}}})");
  std::map<std::string, std::set<std::string>> waits;
  for (const Step& step : GceProvider(cluster, {}).steps({})) {
    std::set<std::string> all;
    for (const std::string& id : step.after) {
      if (!waits.contains(id)) continue;
      all.insert(id);
      all.insert(waits[id].begin(), waits[id].end());
    }
    waits[step.id] = all;
  }
  EXPECT_THAT(waits.at("storage/f"), ElementsAre("network", "vpc"));
  EXPECT_THAT(waits.at("storage/l"), ElementsAre("access", "network", "vpc"));
  EXPECT_THAT(waits.at("program"), IsEmpty());
  EXPECT_THAT(waits.at("controller-machine"), IsSupersetOf({"network", "firewall", "roles", "program", "state"}));
  EXPECT_THAT(waits.at("controller-machine"), Not(Contains("storage/f")));
  EXPECT_EQ(waits.at(kControllerStep).size(), waits.size() - 1);
}

TEST(CloudStorage, ABucketGetsABlueprintsOptionsInGooglesSpelling) {
  const auto resource =
      from_json<model::StorageResource>(R"({"deletionProtection": {"enabled": true}, "config": {"newBucket": {
      "storageClass": "NEARLINE", "options": {"softDeleteSeconds": 0, "lifecycleRules": [
      "{\"action\": {\"type\": \"SetStorageClass\", \"storage_class\": \"COLDLINE\"}, \"condition\": {\"num_newer_versions\": \"2\", \"with_state\": \"LIVE\", \"matches_prefix\": \"a, b\"}}"]}}}})");
  const Json body = bucket_body({"lab", "1"}, resource, "us-east4");
  EXPECT_EQ(
      body["lifecycle"]["rule"].dump(),
      R"([{"action":{"storageClass":"COLDLINE","type":"SetStorageClass"},"condition":{"isLive":true,"matchesPrefix":["a","b"],"numNewerVersions":2}}])");
  EXPECT_EQ(body["softDeletePolicy"].dump(), R"({"retentionDurationSeconds":"0"})");
  const Resource bucket{Kind::kBucket, {Api::kStorage, "b/x"}, body};
  EXPECT_TRUE(bucket.holds_files() && bucket.is_protected());
}

TEST(CloudImages, AUsersTextStaysTextInTheBuildersScript) {
  const auto image = from_json<model::ImageBuild>(
      R"x({"runners": [{"type": "SHELL", "destination": "a b.sh", "content": "echo $(id)", "args": "$(reboot) ;x"}]})x");
  const std::string script = builder_script(cloud_cluster(), image);
  EXPECT_THAT(script, HasSubstr("\n'/var/tmp/hostler-runners/a b.sh' '$(reboot)' ';x'\n"));
  EXPECT_THAT(script, Not(HasSubstr("$(id)")));
}

}  // namespace
}  // namespace hostler::gce
