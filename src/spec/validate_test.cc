#include "spec/validate.h"

#include <gmock/gmock.h>

#include "base/json.h"

namespace hostler {
namespace {

using model::Cluster;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

Cluster valid_spec() {
  return from_json<Cluster>(R"({
    "name": "lab",
    "storageResources": {"data": {"config": {"existingBucket": {"bucket": "data"}}},
                         "more": {"config": {"newBucket": {"bucket": "more"}}}},
    "computeResources": {"c": {"config": {"newOnDemandInstances": {"machineType": "n2-standard-2"}}}},
    "orchestrator": {"slurm": {
      "nodeSets": [{"id": "cpu", "computeId": "c", "staticNodeCount": 11,
                    "storageConfigs": [{"id": "data", "localMount": "/home"}]}],
      "partitions": [{"id": "Test_1", "nodeSetIds": ["cpu"]}]}}})");
}

// Lists are appended to, and map entries replaced.
Cluster merged(const std::string& json) {
  Cluster spec = valid_spec();
  spec.MergeFrom(from_json<Cluster>(json));
  return spec;
}

std::string slurm(const std::string& fields) { return R"({"orchestrator": {"slurm": {)" + fields + "}}}"; }
std::string node_set(const std::string& fields) { return slurm(R"("nodeSets": [{"computeId": "c", )" + fields + "}]"); }
std::string login_mount(const std::string& id, const std::string& point) {
  return slurm(R"("loginNodes": {"storageConfigs": [{"id": ")" + id + R"(", "localMount": ")" + point + R"("}]})");
}
std::string partition(const std::string& fields) {
  return slurm(R"("defaultPartition": "Test_1", "partitions": [{)" + fields + "}]");
}
std::string storage(const std::string& config) {
  return R"({"storageResources": {"s": {"config": {)" + config + "}}}}";
}

void expect_one_fault(const Faults& faults, const std::string& path, const std::string& message) {
  ASSERT_EQ(faults.size(), 1) << path << ": " << message;
  EXPECT_THAT(faults[0].path, testing::EndsWith(path));
  EXPECT_THAT(faults[0].message, HasSubstr(message));
}

TEST(Validate, AcceptsWhatGoogleWouldNot) {
  EXPECT_THAT(validate(valid_spec()), IsEmpty());
  EXPECT_THAT(validate(from_json<Cluster>(R"({"name": "a-long-name-without-nodes", "provider": "LOCAL"})")), IsEmpty());
  EXPECT_THAT(validate(merged(node_set(R"("id": "cpu-1")"))), IsEmpty());
  EXPECT_THAT(validate(merged(slurm(R"("loginNodes": {"machineType": "e2-micro", "count": 100})"))), IsEmpty());
  for (const char* point : {"/opt/apps", "/var/lib/data", "/usr2", "/library", "/home/shared"}) {
    EXPECT_THAT(validate(merged(login_mount("more", point))), IsEmpty()) << point;
  }
}

TEST(Validate, NamesEachFault) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {R"({"name": "My_Lab"})", "name", "did you mean \"my-lab\"?"},
      {R"({"name": "lab-"})", "name", "no hyphen last"},
      {R"({"name": ")" + std::string(41, 'a') + "\"}", "name", "longer than 40"},
      {R"({"provider": "GCE", "zone": "us-central1-a"})", "project", "is required on the gce provider"},
      {R"({"provider": "locl"})", "provider", "did you mean \"local\"?"},
      {R"({"zone": "us central"})", "zone", "may hold only"},
      {R"({"provider": "gce", "project": "p", "zone": "us-central1-a", "controller": {"machineType": "host"}})",
       "controller.machineType", "the local provider's own"},
      {R"({"controller": {"startupScriptTimeout": "0s"}})", "controller.startupScriptTimeout", "from 1s to 30d"},
      {R"({"controller": {"startupScript": ")" + std::string(262145, 'x') + "\"}}", "startupScript", "256 KB"},
      {R"({"networkResources": {"n": {}}})", "networkResources[n].config", "one of newNetwork, existingNetwork"},
      {R"({"storageResources": {"S": {"config": {"newBucket": {"bucket": "b"}}}}})", "storageResources[S]",
       "lowercase"},
      {storage(R"("existingLustre": {"lustre": "a/../b"})"), "existingLustre.lustre", "\"..\""},
      {storage(R"("newLustre": {"lustre": "l", "filesystem": "f"})"), "newLustre.capacityGb", "required"},
      {storage(R"("newFilestore": {"filestore": "f", "tier": "ZONAL"})"), "newFilestore.fileShares", "required"},
      {R"({"computeResources": {"f": {"config": {"newFlexStartInstances": {"machineType": "e2-micro", "maxDuration": "599s"}}}}})",
       "computeResources[f].config.newFlexStartInstances.maxDuration", "from 10m to 7d"},
      {R"({"local": {"reservations": {"r": {}}}})", "local.reservations[r].machineType", "required"},
      {R"({"local": {"image": "rel"}})", "local.image", "absolute"},
      {R"({"local": {"mounts": [{"hostPath": "rel", "localMount": "/w"}]}})", "mounts[0].hostPath", "absolute"},
      {R"({"local": {"mounts": [{"hostPath": "/a", "localMount": "/home"}]}})", "mounts[0].localMount", "own storage"},
      {slurm(R"("loginNodes": {"count": 0})"), "loginNodes.count", "from 1 to 100"},
      {slurm(R"("prologBashScripts": ["true", " \n"])"), "prologBashScripts[1]", "is empty"},
      {slurm(R"("defaultPartition": "test_1")"), "defaultPartition", "did you mean \"Test_1\"?"},
      {slurm(R"("partitions": [{"id": "b", "nodeSetIds": ["cpu"]}])"), "defaultPartition", "two or more"},
      {slurm(R"("nodeSets": [{"id": "b", "computeId": "spot"}])"), "nodeSets[1].computeId", "the cluster has \"c\""},
      {node_set(R"("id": "login")"), "nodeSets[1].id", "names other machines"},
      {node_set(R"("id": "cpu")"), "nodeSets[1].id", "also called"},
      {node_set(R"("staticNodeCount": 11, "id": ")" + std::string(57, 'a') + '"'), "nodeSets[1].id", "-10 is longer"},
      {node_set(R"("id": "b", "staticNodeCount": -1)"), "staticNodeCount", "not -1"},
      {node_set(R"("id": "b", "maxDynamicNodeCount": 9990)"), "maxDynamicNodeCount", "10001 nodes"},
      {node_set(R"("id": "b", "staticNodeCount": "9223372036854775807")"), "staticNodeCount", "from 0 to 10000"},
      {node_set(R"("id": "b", "suspendTime": "2592001s")"), "suspendTime", "30d"},
      {node_set(R"("id": "b", "gpus": "t4:99")"), "nodeSets[1].gpus", "1 to 16"},
      {partition(R"("id": "Default", "nodeSetIds": ["cpu"])"), "partitions[1].id", "reserves"},
      {partition(R"("id": "a b", "nodeSetIds": ["cpu"])"), "partitions[1].id", "letters, digits"},
      {partition(R"("id": "test_1", "nodeSetIds": ["cpu"])"), "partitions[1].id", "also called"},
      {partition(R"("id": "b", "nodeSetIds": ["cpus"])"), "nodeSetIds[0]", "did you mean \"cpu\"?"},
      {partition(R"("id": "b", "nodeSetIds": ["cpu", "cpu"])"), "nodeSetIds[1]", "twice"},
      {login_mount("dta", "/data"), "storageConfigs[0].id", "did you mean \"data\"?"},
      {login_mount("more", "/home"), "nodeSets[0].storageConfigs[0].id", "elsewhere it is \"more\""},
      {login_mount("data", "data//x/"), "localMount", "did you mean \"/data/x\"?"},
      {login_mount("data", "/a/../etc"), "localMount", "plainest form"},
      {login_mount("data", "/my data"), "localMount", "may hold only"},
      {login_mount("data", "/"), "localMount", "cannot be /"},
      {login_mount("data", "/usr/local"), "localMount", "files of /usr"},
      {login_mount("data", "/opt"), "localMount", "files of /opt/hostler"},
  };
  for (const auto& [json, path, message] : cases) expect_one_fault(validate(merged(json)), path, message);
}

TEST(Validate, AMountPointIsUsedOnce) {
  Cluster spec = merged(login_mount("data", "/work"));
  Cluster with_host_mount = spec;
  spec.MergeFrom(from_json<Cluster>(login_mount("more", "/work")));
  expect_one_fault(validate(spec), "storageConfigs[1].localMount", "mounted twice");
  with_host_mount.MergeFrom(
      from_json<Cluster>(R"({"local": {"mounts": [{"hostPath": "/a", "localMount": "/work"}]}})"));
  expect_one_fault(validate(with_host_mount), "storageConfigs[0].localMount", "local.mounts");
}

TEST(Validate, ReportsAllFaults) {
  EXPECT_THAT(validate(merged(R"({"name": "X", "provider": "aws", "zone": "?"})")),
              ElementsAre(Field(&Fault::path, "name"), Field(&Fault::path, "provider"), Field(&Fault::path, "zone")));
}

Faults owner_faults(const std::string& login, const std::string& key) {
  resolved::Owner owner;
  owner.set_login(login);
  owner.set_ssh_public_key(key);
  return validate_owner(owner);
}

TEST(ValidateOwner, ChecksLoginAndKey) {
  const std::string key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 ada@laptop";
  EXPECT_THAT(owner_faults("Ada.L-1", key + "\n"), IsEmpty());
  for (const char* login : {"", "1ada", "-ada", "ada:0", "a23456789012345678901234567890123"}) {
    expect_one_fault(owner_faults(login, key), "login", "must be a letter");
  }
  expect_one_fault(owner_faults("slurm", key), "login", "system account");
  for (const std::string& bad : {std::string(), key + "\n" + key, "command=\"x\" " + key, std::string("ssh-rsa")}) {
    expect_one_fault(owner_faults("ada", bad), "sshPublicKey", "one line");
  }
}

}  // namespace
}  // namespace hostler
