#include "spec/resolve.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "spec/validate.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A cluster with the compute resource "c", and these fields at the top and in orchestrator.slurm.
Resolution resolved_from(const std::string& top, const std::string& slurm, const ResolveOptions& options = {}) {
  auto spec = from_json<model::Cluster>(R"({"name": "lab",
      "computeResources": {"c": {"config": {"newOnDemandInstances": {"machineType": "N1-standard-2"}}}}})");
  spec.MergeFrom(from_json<model::Cluster>("{" + top + "}"));
  *spec.mutable_orchestrator()->mutable_slurm() = from_json<model::SlurmOrchestrator>("{" + slurm + "}");
  EXPECT_THAT(validate(spec), IsEmpty());
  return resolve(spec, options);
}

Strings mounts_of(const resolved::MachineGroup& group) {
  Strings mounts;
  for (const auto& mount : group.mounts()) mounts.push_back(mount.path() + "=" + mount.storage_id());
  return mounts;
}

constexpr const char* kOneNodeSet = R"("nodeSets": [{"id": "cpu", "computeId": "c", "staticNodeCount": 2}])";
constexpr const char* kTwoStores = R"("storageResources": {
    "home": {"config": {"existingLustre": {"lustre": "projects/p/l"}}},
    "data": {"config": {"newBucket": {"bucket": "b"}}}})";

TEST(Resolve, FillsInDefaults) {
  const auto [cluster, notes] = resolved_from("", kOneNodeSet);
  EXPECT_EQ(cluster.provider(), "local");
  EXPECT_EQ(cluster.controller().machine_type(), "n2-standard-4");
  EXPECT_EQ(cluster.controller().static_count(), 1);
  EXPECT_EQ(cluster.login().machine_type(), "n2-standard-2");
  EXPECT_EQ(cluster.login().static_count(), 1);
  EXPECT_EQ(to_json(cluster.node_sets(0)), to_json(from_json<resolved::MachineGroup>(R"({
      "id": "cpu", "provider": "local", "zone": "us-central1-a", "machineType": "n1-standard-2",
      "shape": {"cpus": 2, "sockets": 1, "threadsPerCore": 2, "memoryMib": 7680, "architecture": "x86_64"},
      "provisioningModel": "ON_DEMAND", "staticCount": 2, "suspendSeconds": 300, "startupTimeoutSeconds": 300,
      "mounts": [{"storageId": "home", "path": "/home"}],
      "health": {"standardChecks": true, "intervalSeconds": 60, "timeoutSeconds": 60, "cordon": true, "reboot": true,
                 "recreate": true}})")));
  EXPECT_EQ(cluster.default_partition(), "main");
  EXPECT_THAT(cluster.partitions(0).node_set_ids(), ElementsAre("cpu"));
  EXPECT_EQ(cluster.storage(0).kind(), resolved::Storage::CONTROLLER_SHARE);
  EXPECT_EQ(cluster.storage(0).resource(), "lab-home");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("simulated")));
}

TEST(Resolve, NoNodeSetsMeansNoPartition) {
  const auto [cluster, notes] = resolved_from("", "");
  EXPECT_THAT(cluster.partitions(), IsEmpty());
  EXPECT_EQ(cluster.default_partition(), "");
  EXPECT_THAT(notes, Contains("no node set uses these computeResources: c"));
}

TEST(Resolve, SharesHomeAndGivesLoginNodesTheOtherMounts) {
  const auto cluster = resolved_from(kTwoStores, R"("nodeSets": [
      {"id": "a", "computeId": "c", "storageConfigs": [{"id": "data", "localMount": "/x"}]},
      {"id": "b", "computeId": "c", "storageConfigs": [{"id": "home", "localMount": "/x"},
          {"id": "data", "localMount": "/home/data"}, {"id": "home", "localMount": "/home"}]}])")
                           .cluster;
  EXPECT_THAT(mounts_of(cluster.controller()), ElementsAre("/home=home"));
  EXPECT_THAT(mounts_of(cluster.node_sets(0)), ElementsAre("/home=home", "/x=data"));
  EXPECT_THAT(mounts_of(cluster.login()), ElementsAre("/home=home", "/home/data=data", "/x=data"));
  ASSERT_EQ(cluster.storage_size(), 2);
  EXPECT_FALSE(cluster.storage(0).existing());
  EXPECT_TRUE(cluster.storage(1).existing());
}

TEST(Resolve, TheControllerShareAvoidsATakenId) {
  const auto [cluster, notes] = resolved_from(kTwoStores, R"(
      "loginNodes": {"storageConfigs": [{"id": "data", "localMount": "/own"}]},
      "nodeSets": [{"id": "a", "computeId": "c", "storageConfigs": [{"id": "data", "localMount": "/x"}]}])");
  EXPECT_THAT(mounts_of(cluster.login()), ElementsAre("/home=home-2", "/own=data"));
  EXPECT_THAT(notes, Contains(HasSubstr("no machine mounts it: home")));
}

TEST(Resolve, MakesScriptsRunnable) {
  const std::string slurm = R"("loginNodes": {"startupScript": "a\r\nb\r\n"}, "prologBashScripts": ["\n#!/bin/sh\nc"])";
  const auto cluster = resolved_from("", slurm).cluster;
  EXPECT_EQ(cluster.login().startup_script(), "#!/bin/bash\na\nb\n");
  EXPECT_THAT(cluster.prolog_scripts(), ElementsAre("#!/bin/sh\nc"));

  const auto [skipped, notes] = resolved_from("", slurm, {.skip_scripts = true});
  EXPECT_EQ(skipped.login().startup_script(), "");
  EXPECT_EQ(skipped.prolog_scripts_size(), 1);
  EXPECT_THAT(notes, Contains("these start-up scripts are skipped: login"));
}

TEST(Resolve, FindsAReservationsMachineType) {
  const std::vector<std::tuple<std::string, std::string, std::string, std::string>> cases{
      {"other", "", "n2-standard-2", "set local.reservations.res.machineType"},
      {"other", "e2-small", "e2-small", "no node set uses these local.reservations: other"},
      {"res", "e2-small", "c2-standard-4", "replaces the machine type of these node sets: cpu"},
      {"projects/p/zones/z-1/reservations/res", "", "c2-standard-4", "purchase models, zones"},
  };
  for (const auto& [key, own_type, type, note] : cases) {
    const auto [cluster, notes] =
        resolved_from(R"("local": {"reservations": {")" + key + R"(": {"machineType": "c2-standard-4"}}},
        "computeResources": {"c": {"config": {"newReservedInstances": {
            "reservation": "projects/p/zones/z-1/reservations/res", "machineType": ")" +
                          own_type + "\"}}}}",
                      kOneNodeSet);
    EXPECT_EQ(cluster.node_sets(0).machine_type(), type);
    EXPECT_EQ(cluster.node_sets(0).zone(), "z-1");
    EXPECT_THAT(notes, Contains(HasSubstr(note)));
  }
}

TEST(Resolve, NotesWhatHasNoEffect) {
  const auto [cluster, notes] = resolved_from(R"("zone": "z-2", "labels": {"a": "b"})", R"(
      "loginNodes": {"enableOsLogin": true},
      "nodeSets": [{"id": "a", "computeId": "c", "gpus": "t4"}, {"id": "b", "computeId": "c", "suspendTime": "9s"}],
      "partitions": [{"id": "p", "nodeSetIds": ["a"]}])");
  EXPECT_EQ(cluster.default_partition(), "p");
  EXPECT_EQ(cluster.node_sets(0).zone(), "z-2");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("GPUs are stand-ins"),
                                 "these settings have no effect on the local provider: OS Login, labels, zones",
                                 HasSubstr("run no jobs: b"), HasSubstr("without dynamic nodes: b")));
}

}  // namespace
}  // namespace hostler
