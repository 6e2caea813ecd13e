#include "formats/cluster_file.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "base/json.h"
#include "formats/print.h"
#include "spec/resolve.h"

namespace hostler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class ClusterFileTest : public testing::Test {
 protected:
  ClusterFile read(const std::string& text, const Overrides& overrides = {}) {
    write_file(path(), text);
    return read_cluster_file(path(), overrides);
  }

  // The lines of the refusal, with the file called "f".
  Strings faults_of(const fs::path& file, const Overrides& overrides = {}) {
    try {
      read_cluster_file(file, overrides);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kInvalid);
      return split(replace_all(error.what(), file.string(), "f"), '\n');
    }
    return {};
  }

  Strings faults(const std::string& text, const Overrides& overrides = {}) {
    write_file(path(), text);
    return faults_of(path(), overrides);
  }

  fs::path path() const { return folder_.path() / "cluster.yaml"; }

 private:
  TemporaryFolder folder_;
};

std::string one_node_set(const std::string& keys) { return "name: lab\nnodeSets:\n  - {id: a, " + keys + "}\n"; }
std::string plain_node_set(const std::string& keys) { return one_node_set("machineType: e2-micro, " + keys); }

TEST_F(ClusterFileTest, ExamplesReadBackFromWhatIsPrinted) {
  for (const char* example : {"examples/hello.yaml", "examples/two-partitions.json"}) {
    const model::Cluster spec = read_cluster_file(example, {}).spec;
    EXPECT_FALSE(spec.orchestrator().slurm().node_sets().empty());
    EXPECT_TRUE(same_message(read(print_yaml(spec)).spec, spec));
    EXPECT_TRUE(same_message(read(print_json(spec)).spec, spec));
  }
}

TEST_F(ClusterFileTest, TheShortFormMeansGooglesForm) {
  const model::Cluster spec = read(R"(
name: lab
computeResources: {own: {config: {newOnDemandInstances: {machineType: e2-small}}}}
loginNodes: {count: 2}
nodeSets:
  - &base {id: a, machineType: e2-micro, zone: z, startupScript: " x ", bootDisk: {sizeGb: 50}}
  - {<<: *base, id: b, machine_type: e2-medium, provisioningModel: spot, terminationAction: STOP, bootDisk: ~}
  - {id: c, machineType: e2-micro, provisioningModel: flex-start, maxDuration: 1h}
  - {id: d, reservation: projects/p/zones/z/reservations/r, zone: z}
  - {id: e, computeId: own, gpus: "t4:2"}
)")
                                  .spec;
  EXPECT_EQ(print_yaml(spec), print_yaml(from_json<model::Cluster>(R"({"name": "lab",
    "computeResources": {
      "own": {"config": {"newOnDemandInstances": {"machineType": "e2-small"}}},
      "a": {"config": {"newOnDemandInstances": {"machineType": "e2-micro", "zone": "z"}}},
      "b": {"config": {"newSpotInstances": {"machineType": "e2-medium", "zone": "z", "terminationAction": "STOP"}}},
      "c": {"config": {"newFlexStartInstances": {"machineType": "e2-micro", "maxDuration": "3600s"}}},
      "d": {"config": {"newReservedInstances": {"reservation": "projects/p/zones/z/reservations/r"}}}},
    "orchestrator": {"slurm": {"loginNodes": {"count": 2}, "nodeSets": [
      {"id": "a", "computeId": "a", "computeInstance": {"startupScript": " x ", "bootDisk": {"sizeGb": 50}}},
      {"id": "b", "computeId": "b", "computeInstance": {"startupScript": " x "}},
      {"id": "c", "computeId": "c"}, {"id": "d", "computeId": "d"}, {"id": "e", "computeId": "own", "gpus": "t4:2"}]}}})")));
}

TEST_F(ClusterFileTest, ReadsValuesAsPeopleWriteThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"static_node_count: 010", R"("staticNodeCount":"10")"},
      {"StaticNodeCount: ' 3 '", R"("staticNodeCount":"3")"},
      {"static-node-count: 2.0", R"("staticNodeCount":"2")"},
      {"suspendTime: 300", R"("suspendTime":"300s")"},
      {"suspendTime: 1h 30m", R"("suspendTime":"5400s")"},
      {"suspendTime: 1.5D", R"("suspendTime":"129600s")"},
      {"suspendTime: null", R"([{"id":"a","computeId":"a"}])"},
      {"gpus: ' t4 '", R"("gpus":"t4")"},
      {"labels: {k: ' 1.10'}", R"({"k":" 1.10"})"},
      {"provisioningModel: Spot, terminationAction: 2", R"("terminationAction":"DELETE")"},
  };
  for (const auto& [keys, json] : cases) EXPECT_THAT(to_json(read(plain_node_set(keys)).spec), HasSubstr(json));

  const auto spec = read(plain_node_set("") + "partitions: {id: p, nodeSetIds: a}\nlocal: {internet: Yes}").spec;
  EXPECT_THAT(spec.orchestrator().slurm().partitions(0).node_set_ids(), ElementsAre("a"));
  EXPECT_TRUE(spec.local().internet());
}

TEST_F(ClusterFileTest, OneMistakeIsOneFault) {
  const std::string bare = "name: lab\nnodeSets: []\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {one_node_set("machinType: e2-micro"), "f:3: nodeSets[0].machinType: unknown key; did you mean \"machineType\"?"},
      {one_node_set("machine_type: e2-big"), "f:3: nodeSets[0].machine_type: there is no machine type"},
      {one_node_set("machineType: [a]"), "f:3: nodeSets[0].machineType: must be a single value, not a list"},
      {one_node_set(""), "f:3: nodeSets[0].machineType: is required"},
      {one_node_set("provisioningModel: cheap, maxDuration: 1h"),
       "f:3: nodeSets[0].provisioningModel: \"cheap\" is not one of"},
      {one_node_set("reservation: r, zone: z"), "f:3: nodeSets[0].zone: is not the zone in the reservation"},
      {plain_node_set("machine_type: e2-small"), "f:3: nodeSets[0].machine_type: is given twice"},
      {plain_node_set("labels: {a: 1, a: 2}"), "f:3: nodeSets[0].labels.a: is given twice"},
      {plain_node_set("labels: {}, computeInstance: {labels: {}}"),
       "f:3: nodeSets[0].computeInstance.labels: is given twice"},
      {plain_node_set("staticNodeCount: 1.000"), "f:3: nodeSets[0].staticNodeCount: \"1.000\" is not a whole number"},
      {plain_node_set("staticNodeCount: 99999999999999999999"),
       "f:3: nodeSets[0].staticNodeCount: \"99999999999999999999\" is too large"},
      {plain_node_set("suspendTime: 5ms"), "f:3: nodeSets[0].suspendTime: \"5ms\" is not a duration"},
      {plain_node_set("suspendTime: 99999999999999999d"),
       "f:3: nodeSets[0].suspendTime: \"99999999999999999d\" is too long"},
      {plain_node_set("startupScriptTimeout: 0"), "f:3: nodeSets[0].startupScriptTimeout: must be from 1s"},
      {plain_node_set("provisioningModel: SPOT, reservation: r"),
       "f:3: nodeSets[0].reservation: goes with provisioningModel RESERVATION_BOUND"},
      {plain_node_set("provisioningModel: SPOT, terminationAction: 77"),
       "f:3: nodeSets[0].terminationAction: \"77\" is not one of STOP, DELETE"},
      {plain_node_set("defaultPartition: p"),
       "f:3: nodeSets[0].defaultPartition: unknown key here; it belongs in the top level"},
      {plain_node_set("bootDisk: {colour: red}"),
       "f:3: nodeSets[0].bootDisk.colour: unknown key; the keys here are type, sizeGb"},
      {plain_node_set("") + "  - {id: a, machineType: e2-micro}", "f:4: nodeSets[1].id: another node set"},
      {plain_node_set("") + "computeResources: {a: {config: {newReservedInstances: {reservation: r}}}}",
       "f:3: nodeSets[0]: computeResources has its own \"a\" on line 4"},
      {one_node_set("computeId: c, zone: z") +
           "computeResources: {c: {config: {newReservedInstances: {reservation: r}}}}",
       "f:3: nodeSets[0].zone: cannot be given together with computeId"},
      {"name: lab\nnodeSets:\n  -\n  - cpu", "f:4: nodeSets[1]: must be a mapping"},
      {bare + "storageResources:\n  s:\n    config:\n      newBucket: {bucket: b}\n      existingBucket: {bucket: b}",
       "f:7: storageResources.s.config.existingBucket: cannot be given together with newBucket"},
      {bare + "storage_resources:\n  s: {}", "f:4: storage_resources.s.config: needs one of"},
      {bare + "local: {internet: maybe}", "f:3: local.internet: \"maybe\" is not true or false"},
      {bare + "local: {image: nowhere}", "f:3: local.image: cannot use"},
      {bare + "local: {mounts: {hostPath: nowhere, localMount: /w}}", "f:3: local.mounts.hostPath: cannot use"},
      {bare + "local: {mounts: {hostPath: cluster.yaml, localMount: /w}}", "f:3: local.mounts.hostPath: \""},
      {"# about\nnodeSets: []", "f:2: name: is required"},
      {"name: lab\nnodeset: []", "f:2: nodeset: unknown key; did you mean \"nodeSets\"?"},
      {"name: lab\norchestrater: {}", "f:2: orchestrater: unknown key; did you mean \"orchestrator\"?"},
      {bare + "orchestrator: {}", "f:2: nodeSets: unknown key here; it belongs in orchestrator.slurm"},
      {"name: projects/p/locations/r/clusters/c\nproject: q\norchestrator: {}", "f:2: project: differs"},
      {"name: lab", "f:1: this is not a cluster file"},
      {"- a", "f:1: this is not a cluster file"},
  };
  for (const auto& [text, fault] : cases) EXPECT_THAT(faults(text), ElementsAre(StartsWith(fault)));
}

TEST_F(ClusterFileTest, FaultsComeTogetherInTheFilesOrder) {
  EXPECT_THAT(
      faults("name: Lab\nnodeset:\n  - id: a\n    staticNodeCount: many\ndefaultPartition: man\n", {.provider = "aws"}),
      ElementsAre(StartsWith("--provider: there is no provider"), StartsWith("f:1: name:"), StartsWith("f:2: nodeset:"),
                  StartsWith("f:3: nodeset[0].machineType:"), StartsWith("f:4: nodeset[0].staticNodeCount:"),
                  "f:5: defaultPartition: there is no partition \"man\"; did you mean \"main\"?"));

  std::string text = "name: lab\nnodeSets: []\n";
  for (int i = 0; i < 300; ++i) text += "key" + std::to_string(i) + ": 1\n";
  const Strings lines = faults(text);
  ASSERT_EQ(lines.size(), 51);
  EXPECT_EQ(lines.back(), "f: and 250 more faults");
}

TEST_F(ClusterFileTest, TakesWhatAServerReturns) {
  const std::string text = R"({"name": "projects/p/locations/r/clusters/lab", "createTime": "2026-01-31T14:05:09.5Z",
      "orchestrator": {"slurm": {"loginNodes": {"instances": [{"instance": "i"}]}}}})";
  const ClusterFile file = read(text);
  EXPECT_EQ(to_json(file.spec), R"({"name":"lab","orchestrator":{"slurm":{"loginNodes":{}}},"project":"p"})");
  EXPECT_THAT(file.notes, ElementsAre(HasSubstr("createTime, loginNodes.instances")));

  EXPECT_THAT(
      to_json(read(text, {"other", "local", "q", "z"}).spec),
      testing::AllOf(HasSubstr(R"("name":"other")"), HasSubstr(R"("provider":"local","project":"q","zone":"z")")));
}

TEST_F(ClusterFileTest, HostPathsBecomeAbsolute) {
  const fs::path folder = fs::canonical(path().parent_path());
  fs::create_directory(folder / "work");
  setenv("HOME", folder.c_str(), 1);
  for (const std::string given : {"work/../work/", "~/work"}) {
    const auto spec = read("name: lab\nnodeSets:\nlocal: {mounts: [{hostPath: '" + given + "', localMount: /w}]}").spec;
    EXPECT_EQ(spec.local().mounts(0).host_path(), (folder / "work").string());
  }
}

TEST_F(ClusterFileTest, APathThatIsNoFileIsBadInput) {
  EXPECT_THAT(faults_of(path()), ElementsAre("cannot open f: No such file or directory"));
  EXPECT_THAT(faults_of(path().parent_path()), ElementsAre(StartsWith("f: this is a folder")));
  EXPECT_THAT(faults_of("/dev/zero"), ElementsAre("f: the file is larger than 10 MB"));
}

TEST_F(ClusterFileTest, AnyNodeSetIsResolvedOrRefused) {
  const Strings keys{"id",
                     "computeId",
                     "machineType",
                     "zone",
                     "gpus",
                     "reservation",
                     "provisioningModel",
                     "maxDuration",
                     "staticNodeCount",
                     "storageConfigs",
                     "computeInstance",
                     "labels",
                     "<<",
                     "machinType",
                     "ids"};
  const Strings values{"a",  "''", "~",  "[]",   "{}",         "[a, [b]]", "{id: a}",
                       "-1", "2",  "1h", "SPOT", "FLEX_START", "e2-micro"};
  EXPECT_TRUE(rc::check([&] {
    std::string entries;
    for (int left = *rc::gen::inRange(0, 5); left > 0; --left) {
      entries += *rc::gen::elementOf(keys) + ": " + *rc::gen::elementOf(values) + ", ";
    }
    const std::string text = "name: lab\nnodeSets: [{" + entries + "<<: {id: b, machineType: e2-small}}]";
    const Strings lines = faults(text);
    for (const std::string& line : lines) RC_ASSERT(line.starts_with("f:2: "));
    if (lines.empty()) RC_ASSERT(resolve(read(text).spec, {}).cluster.node_sets(0).shape().cpus() == 2);
  }));
}

}  // namespace
}  // namespace hostler
