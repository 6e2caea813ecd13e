#include <gmock/gmock.h>

#include "base/process.h"
#include "providers/gce/boot_script.h"
#include "providers/gce/bulk_insert.h"
#include "providers/gce/placement.h"
#include "providers/gce/roster.h"
#include "spec/sample_cluster.h"

// Nothing here makes a call.
namespace hostler::gce {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

constexpr const char* kBlock = "projects/owner/zones/us-central1-a/reservations/r/reservationBlocks/b";

resolved::Cluster cluster_of(const std::string& machine_type, const std::string& node_set = R"("gpus": "")") {
  const auto spec = from_json<model::Cluster>(fmt::format(
      R"({{"name": "lab", "provider": "gce", "project": "example-project", "zone": "us-central1-a",
           "computeResources": {{"c": {{"config": {{"newSpotInstances": {{"machineType": "{}"}}}}}}}},
           "orchestrator": {{"slurm": {{"nodeSets": [{{"id": "a", "computeId": "c", "staticNodeCount": 36, {}}}]}}}}}})",
      machine_type, node_set));
  for (const Fault& fault : validate(spec)) ADD_FAILURE() << fault.path << ": " << fault.message;
  ResolveOptions options;
  options.owner.set_login("ada");
  resolved::Cluster cluster = resolve(spec, options).cluster;
  cluster.set_uid("0123456789abcdef");
  return cluster;
}

InstanceRecipe recipe_of(const resolved::Cluster& cluster) {
  return {cluster, cluster.node_sets(0), "compute", "#!/bin/sh", cluster.node_sets(0).offers(0)};
}

TEST(Instance, HasItsFamilysInterfacesAndDisk) {
  struct Family {
    const char* type;
    std::map<std::string, int> interfaces;
    bool hyperdisk;
  };
  for (const Family& family : std::vector<Family>{{"a4x-highgpu-4g", {{"GVNIC", 2}, {"MRDMA", 4}}, true},
                                                  {"a4-highgpu-8g", {{"GVNIC", 2}, {"MRDMA", 8}}, true},
                                                  {"a3-ultragpu-8g", {{"GVNIC", 2}, {"MRDMA", 8}}, true},
                                                  {"a3-megagpu-8g", {{"GVNIC", 9}}, false},
                                                  {"a3-highgpu-8g", {{"GVNIC", 5}}, false},
                                                  {"h4d-highmem-192-lssd", {{"GVNIC", 1}, {"IRDMA", 1}}, true}}) {
    SCOPED_TRACE(family.type);
    const resolved::Cluster cluster = cluster_of(family.type);
    InstanceRecipe recipe = recipe_of(cluster);
    recipe.offer.set_provisioning_model(resolved::ON_DEMAND);
    const Json properties = instance_properties(recipe);
    std::map<std::string, int> interfaces;
    for (const Json& interface : properties["networkInterfaces"].items()) ++interfaces[interface["nicType"].text()];
    EXPECT_EQ(interfaces, family.interfaces);
    ASSERT_EQ(properties["disks"].items().size(), 1) << "its local SSDs come with the type";
    const std::string disk = properties["disks"].item(0)["initializeParams"]["diskType"].text();
    EXPECT_TRUE(family.hyperdisk ? disk == "hyperdisk-balanced" : disk != "pd-standard") << disk;
    EXPECT_EQ(properties["scheduling"]["onHostMaintenance"].text(), "TERMINATE");
    EXPECT_FALSE(properties.has("guestAccelerators"));
  }
}

TEST(Instance, IsBoughtAsItsOfferSays) {
  const resolved::Cluster cluster = cluster_of("n2-standard-2");
  const auto bought = [&](const std::string& offer, bool bound = false) {
    InstanceRecipe recipe = recipe_of(cluster);
    recipe.offer = from_json<resolved::Offer>("{" + offer + "}");
    recipe.bound_to_reservation = bound;
    const Json properties = instance_properties(recipe);
    return properties["scheduling"].dump() + properties["reservationAffinity"]["values"].item(0).text();
  };
  EXPECT_EQ(bought(R"("provisioningModel": "SPOT")"),
            R"({"automaticRestart":false,"instanceTerminationAction":"STOP","onHostMaintenance":"TERMINATE",)"
            R"("preemptible":true,"provisioningModel":"SPOT"})");
  EXPECT_THAT(bought(R"("provisioningModel": "SPOT", "deleteWhenPreempted": true)"), HasSubstr(R"(Action":"DELETE")"));
  EXPECT_THAT(bought(R"("provisioningModel": "FLEX_START", "maxRunSeconds": 600)"),
              HasSubstr(R"("maxRunDuration":{"seconds":"600"})"));
  const std::string reserved = fmt::format(R"("reservation": "{}")", kBlock);
  EXPECT_THAT(bought(reserved), testing::EndsWith("}projects/owner/reservations/r/reservationBlocks/b"));
  EXPECT_THAT(bought(reserved), testing::Not(HasSubstr("provisioningModel")));
  EXPECT_THAT(bought(reserved, true), HasSubstr("RESERVATION_BOUND"));
}

// A field that is added to the options, and then forgotten here, fails this.
TEST(Instance, DropsNoOption) {
  const resolved::Cluster plain = cluster_of("n2-standard-2");
  const auto body_of = [](const resolved::Cluster& cluster) {
    InstanceRecipe recipe = recipe_of(cluster);
    recipe.offer.set_provisioning_model(resolved::ON_DEMAND);
    return instance_body(recipe, "n", "us-central1-a").dump();
  };
  const auto all = from_json<model::InstanceOptions>(R"({"threadsPerCore": 2, "visibleCoreCount": 1,
      "networkInterfaces": [{"subnetwork": "s"}], "additionalDisks": [{"type": "local-ssd"}],
      "bandwidthTier": "tier_1_enabled", "metadata": {"a": "b"}, "minCpuPlatform": "Intel Ice Lake",
      "onHostMaintenance": "TERMINATE", "maintenanceInterval": "PERIODIC", "canIpForward": true, "preemptible": true,
      "disableOsLogin": true, "disableAutomaticUpdates": true, "shieldedVm": {"vtpm": true}, "confidentialType": "SEV",
      "nestedVirtualization": true, "uefiNetworking": true, "turboMode": "ALL_CORE_MAX",
      "performanceMonitoringUnit": "STANDARD", "staticIps": ["10.0.0.9"], "resourceManagerTags": {"k": "v"},
      "bootDiskOptions": {"kmsKey": "k"}})");
  resolved::Cluster bare = plain;
  bare.mutable_node_sets(0)->mutable_cloud()->mutable_options()->clear_metadata();
  const auto& type = *model::InstanceOptions::descriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    model::InstanceOptions source = all;
    model::InstanceOptions one;
    model::InstanceOptions::GetReflection()->SwapFields(&source, &one, {type.field(i)});
    resolved::Cluster changed = bare;
    changed.mutable_node_sets(0)->mutable_cloud()->mutable_options()->MergeFrom(one);
    EXPECT_NE(body_of(changed), body_of(bare)) << type.field(i)->name();
  }
}

TEST(BootScript, IsAShellScriptForTheGroupsArchitecture) {
  resolved::Cluster cluster = cluster_of("a4x-highgpu-4g");
  (*cluster.mutable_cloud()->mutable_programs())["x86_64"].set_object("for x86");
  EXPECT_THROW(boot_script(cluster, cluster.node_sets(0), rpc::COMPUTE, "key"), Error);
  (*cluster.mutable_cloud()->mutable_programs())["arm64"].set_object("for/arm");
  const std::string script = boot_script(cluster, cluster.node_sets(0), rpc::COMPUTE, "ssh-ed25519 AAAA it's mine");
  EXPECT_THAT(script, HasSubstr("/o/for%2Farm?alt=media"));
  EXPECT_THAT(script, HasSubstr("state_disk=''"));
  EXPECT_THAT(boot_script(cluster, cluster.controller(), rpc::CONTROLLER, "key"), HasSubstr("google-hostler-state"));
  const RunResult parsed = run({.argv = {"sh", "-n"}, .input = script});
  EXPECT_TRUE(parsed.ok) << parsed.err;
}

TEST(Placement, SharesAPolicyAmongAsManyAsItHolds) {
  const auto policy = [](const resolved::Cluster& cluster, int index, const std::string& offer = {},
                         const ReservationTerms& terms = {}) {
    return policy_for(cluster, cluster.node_sets(0), from_json<resolved::Offer>("{" + offer + "}"), terms, index)
        .value_or(Json());
  };
  const resolved::Cluster a4x = cluster_of("a4x-highgpu-4g");
  EXPECT_EQ(policy(a4x, 0)["groupPlacementPolicy"].dump(), R"({"collocation":"COLLOCATED","gpuTopology":"1x72"})");
  EXPECT_EQ(policy(a4x, 0)["name"].text(), policy(a4x, 17)["name"].text());
  EXPECT_NE(policy(a4x, 17)["name"].text(), policy(a4x, 18)["name"].text());

  const auto at = [](const char* type, int distance) {
    return cluster_of(type, fmt::format(R"("placement": {{"compact": true, "maxDistance": {}}})", distance));
  };
  EXPECT_EQ(policy_size(at("c2-standard-60", 1).node_sets(0)), 22);
  EXPECT_EQ(policy_size(at("c2-standard-60", 2).node_sets(0)), 150);
  EXPECT_EQ(policy_size(at("a3-megagpu-8g", 2).node_sets(0)), 256);
  EXPECT_EQ(policy_size(at("c2-standard-60", 3).node_sets(0)), 1500);
  EXPECT_TRUE(policy(at("e2-standard-4", 3), 0).is_null());

  const resolved::Cluster h4d = at("h4d-highmem-192-lssd", 2);
  const std::string flex = R"("provisioningModel": "FLEX_START")";
  EXPECT_EQ(policy(h4d, 0, flex)["workloadPolicy"].dump(),
            R"({"maxTopologyDistance":"BLOCK","type":"HIGH_THROUGHPUT"})");
  EXPECT_TRUE(policy(at("c2-standard-60", 2), 0, flex).is_null());
  const std::string reserved = fmt::format(R"("reservation": "{}")", kBlock);
  const auto terms = [](const char* json) { return ReservationTerms::of(Json::parse(json)); };
  EXPECT_TRUE(policy(h4d, 0, reserved, terms(R"({"deploymentType": "DENSE"})")).has("groupPlacementPolicy"));
  EXPECT_TRUE(policy(h4d, 0, reserved, terms(R"({"reservationMode": "CALENDAR"})")).is_null());
  EXPECT_TRUE(terms(R"({"reservationMode": "CALENDAR"})").binds);
  EXPECT_TRUE(
      policy(h4d, 0, reserved, terms(R"({"deploymentType": "DENSE", "resourcePolicies": {"p": "a/own"}})")).is_null());
}

TEST(BulkInsert, GoesToTheRegionWhereSeveralZonesAreAllowed) {
  const resolved::Cluster one = cluster_of("n2-standard-2");
  const Call zonal = bulk_insert_call(recipe_of(one), {"a", "b"});
  EXPECT_EQ(zonal.path, "projects/example-project/zones/us-central1-a/instances/bulkInsert");
  EXPECT_EQ(zonal.body["perInstanceProperties"].dump(), R"({"a":{},"b":{}})");
  const resolved::Cluster two = cluster_of("n2-standard-2", R"("placement": {"zones": ["us-central1-b"]})");
  const Call regional = bulk_insert_call(recipe_of(two), {"a"});
  EXPECT_THAT(regional.path, HasSubstr("/regions/us-central1/"));
  EXPECT_EQ(regional.body["locationPolicy"]["zones"].items().size(), 2);
}

TEST(BulkInsert, NoticesAShortfallAndEachCause) {
  const auto outcome = [](int made, const std::string& singles, const std::string& error = "null") {
    const Json operation = Json::parse(fmt::format(
        R"({{"status": "DONE", "error": {}, "instancesBulkInsertOperationMetadata":
             {{"perLocationStatus": {{"zones/z": {{"createdVmCount": {}}}}}}}}})",
        error, made));
    return bulk_outcome(operation, {"a", "b", "c"}, [&](const std::string&) { return Json::parse(singles).items(); });
  };
  EXPECT_THAT(outcome(3, "never read").made, ElementsAre(Key("a"), Key("b"), Key("c")));
  const BulkOutcome partial = outcome(1, R"([{"status": "DONE", "targetLink": "x/a"}, {"status": "DONE",
      "targetLink": "x/b", "error": {"errors": [{"code": "QUOTA_EXCEEDED", "message": "CPUS"}]}}])");
  EXPECT_THAT(partial.made, ElementsAre(Key("a")));
  EXPECT_EQ(partial.failures.at("b").kind(), ErrorKind::kQuota);
  EXPECT_EQ(partial.failures.at("c").kind(), ErrorKind::kQuota);
  EXPECT_EQ(outcome(1, "[]").failures.at("a").kind(), ErrorKind::kTransient) << "one exists, and nobody knows which";
  EXPECT_EQ(outcome(0, "[]", R"({"errors": [{"code": "VM_MIN_COUNT_NOT_REACHED"}]})").failures.at("c").kind(),
            ErrorKind::kNoCapacity);
}

Instance listed(const std::string& id, const std::string& status = "RUNNING", const std::string& zone = "z") {
  return {"n", zone, id, status, "10.0.0.2"};
}

TEST(Roster, LosesNoMachineToAListThatLags) {
  Roster roster;
  roster.note_made({.name = "n", .zone = "z", .status = "STAGING"}, 100);
  EXPECT_THAT(roster.take_list({}, 101), IsEmpty());
  auto questions = roster.take_list({}, 200);
  ASSERT_EQ(questions.size(), 1);
  EXPECT_TRUE(roster.find("n")->runs());
  roster.take_answer(questions[0], listed("1"), 200);
  EXPECT_THAT(roster.take_list({listed("1")}, 201), IsEmpty());

  questions = roster.take_list({listed("1", "TERMINATED")}, 202);
  EXPECT_TRUE(roster.find("n")->runs());
  roster.take_answer(questions.at(0), listed("1", "TERMINATED"), 202);
  EXPECT_FALSE(roster.find("n")->runs());
  questions = roster.take_list({listed("1")}, 203);
  EXPECT_FALSE(roster.find("n")->runs()) << "nor does it bring one back";
  roster.take_answer(questions.at(0), std::nullopt, 203);
  EXPECT_THAT(roster.instances(), IsEmpty());
}

TEST(Roster, TellsANamesMachinesApart) {
  Roster roster;
  roster.expect("n");
  roster.take_list({listed("1")}, 100);
  const auto early = roster.take_list({}, 101);
  roster.note_deleted("n");
  EXPECT_THAT(roster.take_list({listed("1")}, 102), IsEmpty());
  EXPECT_THAT(roster.instances(), IsEmpty());
  roster.note_made({.name = "n", .zone = "z", .status = "STAGING"}, 103);
  roster.take_answer(early.at(0), std::nullopt, 103);
  EXPECT_THAT(roster.take_list({listed("1", "STOPPING")}, 104), IsEmpty());
  EXPECT_TRUE(roster.find("n")->runs());

  const auto twin = roster.take_list({listed("2"), listed("3", "RUNNING", "y")}, 105);
  EXPECT_TRUE(roster.take_answer(twin.at(0), listed("3", "RUNNING", "y"), 105));
  EXPECT_EQ(roster.find("n")->id, "2");

  roster.doubt("m");
  EXPECT_EQ(roster.instances().size(), 1);
  EXPECT_EQ(roster.open_questions({"m", "n"}).size(), 1);
}

}  // namespace
}  // namespace hostler::gce
