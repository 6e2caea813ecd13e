#include "spec/google_rules.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "base/text.h"

namespace hostler {
namespace {

using model::Cluster;
using testing::HasSubstr;

constexpr std::string_view kSound = R"({
  "name": "lab", "description": "d",
  "networkResources": {"net": {"config": {"existingNetwork": {
    "network": "projects/p/global/networks/n", "subnetwork": "projects/p/regions/us-east1/subnetworks/s"}}}},
  "storageResources": {
    "home": {"config": {"newFilestore": {"filestore": "projects/p/locations/us-east1/instances/f", "tier": "REGIONAL",
                                         "fileShares": [{"capacityGb": 1280, "fileShare": "s"}]}}},
    "fast": {"config": {"newLustre": {"lustre": "projects/p/locations/us-east1-d/instances/l", "filesystem": "Fs123456",
                                      "capacityGb": 18000}}},
    "data": {"config": {"newBucket": {"bucket": "b", "storageClass": "NEARLINE"}}}},
  "computeResources": {
    "c": {"config": {"newSpotInstances": {"zone": "us-east1-c", "machineType": "c2-standard-60"}}},
    "r": {"config": {"newReservedInstances": {"reservation": "projects/p/zones/us-east1-b/reservations/r"}}}},
  "orchestrator": {"slurm": {
    "loginNodes": {"count": 1, "zone": "us-east1-b", "machineType": "n2-highmem-64"},
    "nodeSets": [{"id": "a", "computeId": "c", "staticNodeCount": 2, "storageConfigs": [{"id": "home", "localMount": "/home"}],
                  "computeInstance": {"bootDisk": {"type": "pd-standard", "sizeGb": 10}}}],
    "partitions": [{"id": "main", "nodeSetIds": ["a"]}]}}})";

Cluster sound() { return from_json<Cluster>(kSound); }
Cluster edited(std::string_view from, std::string_view to) { return from_json<Cluster>(replace_all(kSound, from, to)); }

std::string text_of(const Faults& faults) {
  std::string text;
  for (const Fault& fault : faults) text += fault.path + ": " + fault.message + "\n";
  return text;
}

struct Case {
  std::string from;
  std::string to;
  std::string fault;
};

TEST(GoogleRules, AllowTheWidestRangeThatGoogleStates) {
  EXPECT_EQ(text_of(google_faults(sound(), "us-east1")), "");
  EXPECT_EQ(
      text_of(google_faults(edited(R"("d")", '"' + replace_all(std::string(2048, 'e'), "e", "é") + '"'), "us-east1")),
      "");
  // The reservation may be of Arm machines.
  EXPECT_EQ(text_of(google_faults(edited("n2-highmem-64", "c4a-standard-4"), "us-east1")), "");
}

TEST(GoogleRules, EachSaysWhatIsAllowed) {
  const std::vector<Case> cases{
      {R"("d")", '"' + std::string(2049, 'd') + '"', "description: a cluster may have a description of at most 2048"},
      {R"("name": "lab")", R"("name": "lab", "labels": {"A B": "c", "größe": ""})", "digits, _ and -, unlike \"A B\""},
      {R"("name": "lab")", R"("name": "lab", "zone": "europe-west4-a")", "zone: a cluster"},
      {R"({"net": )", R"({"two": {}, "net": )", "a cluster has one network, not 2"},
      {R"("net")", R"("Net")", "networkResources[Net]: network \"Net\" must have an id of at most 63 lowercase"},
      {"projects/p/global/networks/n", "n", "as projects/PROJECT/global/networks/NAME, not as \"n\""},
      {"regions/us-east1", "regions/us-east4", "must be in the cluster's region, us-east1"},
      {"us-east1-c", "us-east10-c", "newSpotInstances.zone: compute resource \"c\" must be in a zone of"},
      {"us-east1-d", "us-west1-d", "newLustre.lustre: storage \"fast\" must be in a zone of"},
      {"zones/us-east1-b", "zones/us-west1-b", "reservation: compute resource \"r\" must be in a zone of"},
      {R"("zone": "us-east1-c",)", "", "must have zone, such as us-east1-a"},
      {"1280", "1100", "from 1024 to 102400 GiB, in steps of 256"},
      {"1280", "102656", "from 1024 to 102400 GiB"},
      {R"("fileShares": [)", R"("fileShares": [{}, )", "must have one file share"},
      {"18000", "17999", "from 18000 to 7632000 GiB"},
      {"Fs123456", "Fs1234567", "at most 8 letters and digits"},
      {R"("b")", R"("gs://b")", "bare name"},
      {R"("id": "home")", R"("id": "data")", "cannot have the bucket \"data\" at /home"},
      {R"("nodeSets": [)", R"("nodeSets": [{"id": "b"}, )",
       "nodeSets[1].storageConfigs: every node set must mount the same"},
      {R"("sizeGb": 10)", R"("sizeGb": 9)", "10 GB or more"},
      {R"("type": "pd-standard",)", "", "must give the boot disk a type"},
      {"pd-standard", "projects/p/regions/us-east1/diskTypes/pd-ssd", "projects/PROJECT/zones/ZONE/diskTypes/TYPE"},
      {"c2-standard-60", "a3-highgpu-4g", "must use a3-highgpu-8g"},
      {"c2-standard-60", "a4x-highgpu-4g", "a multiple of 18"},
      {"n2-highmem-64", "n2d-standard-2", "must be N2 machines"},
      {R"("count": 1,)", "", "the login nodes must have count"},
      {R"("main")", R"("Main_1")", "partition \"Main_1\" must have an id of"},
  };
  for (const Case& one : cases)
    EXPECT_THAT(text_of(google_faults(edited(one.from, one.to), "us-east1")), HasSubstr(one.fault));
}

TEST(GoogleRules, DisksSuitTheirMachines) {
  const std::map<std::string, Strings> refused{
      {"c2-standard-60", {}},
      {"c3d-standard-4", {"pd-standard"}},
      {"a3-megagpu-8g", {"pd-standard"}},
      {"h3-standard-88", {"pd-standard", "pd-ssd"}},
      {"a3-ultragpu-8g", {"pd-standard", "pd-ssd", "pd-balanced"}},
      {"h4d-highmem-192", {"pd-standard", "pd-ssd", "pd-balanced"}},
  };
  for (const auto& [type, disks] : refused) {
    Strings found;
    for (const std::string disk : {"pd-standard", "pd-ssd", "pd-balanced", "hyperdisk-balanced"}) {
      Cluster spec = edited("c2-standard-60", type);
      auto& instance = *spec.mutable_orchestrator()->mutable_slurm()->mutable_node_sets(0)->mutable_compute_instance();
      instance.mutable_boot_disk()->set_type("projects/p/zones/us-east1-c/diskTypes/" + disk);
      if (!google_faults(spec, "us-east1").empty()) found.push_back(disk);
    }
    EXPECT_EQ(found, disks) << type;
  }
}

TEST(GoogleRules, AnUpdateLeavesWhatIsFixed) {
  const std::vector<Case> cases{
      {"networks/n", "networks/m", "network is fixed"},
      {"1280", "1536", "storage \"home\" can be added or removed, but not edited"},
      {"c2-standard-60", "c2-standard-30", "compute resource \"c\" can be added or removed, but not edited"},
      {R"("id": "home")", R"("id": "fast")", "storage \"home\" is /home, which cannot change or go"},
      {R"("computeId": "c")", R"("computeId": "r")", "can move only to a compute resource with the zone and purchase"},
      {R"("partitions")", R"("controllerVersion": "26.05", "partitions")", "is fixed when a cluster is created"},
  };
  for (const Case& one : cases)
    EXPECT_THAT(text_of(google_update_faults(sound(), edited(one.from, one.to))), HasSubstr(one.fault));
  EXPECT_EQ(text_of(google_update_faults(sound(), edited(R"("c")", R"("moved")"))), "");
}

TEST(GoogleRules, AnUpdateAnswersOnlyForTheFaultsThatItAdds) {
  const Cluster before = edited("c2-standard-60", "a4x-highgpu-4g");
  Cluster after = before;
  auto& node_sets = *after.mutable_orchestrator()->mutable_slurm()->mutable_node_sets();
  node_sets[0].set_static_node_count(3);
  EXPECT_EQ(text_of(google_faults_of_update(before, after, "us-east1")), "");
  *node_sets.Add() = node_sets[0];
  node_sets[0].set_id("first");
  const std::string faults = text_of(google_faults_of_update(before, after, "us-east1"));
  EXPECT_THAT(faults, HasSubstr("node set \"first\""));
  EXPECT_THAT(faults, testing::Not(HasSubstr("node set \"a\"")));
}

}  // namespace
}  // namespace hostler
