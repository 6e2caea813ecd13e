#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/json.h"
#include "formats/gcloud/typed_flags.h"

namespace hostler::gcloud {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

model::Cluster lab_with(Strings words) {
  words.insert(words.begin(), {"--slurm-login-node=machineType=n2-standard-2,zone=us-east1-b",
                               "--spot-instances=id=c,zone=us-east1-b,machineType=a4-highgpu-8g"});
  return created_by(words).spec;
}

std::string file_with(const std::string& name, const std::string& text) {
  std::string path = testing::TempDir() + "gcloud-" + std::to_string(getpid()) + name;
  std::ofstream(path) << text;
  return path;
}

TEST(CreateFlags, FillInGcloudsDefaults) {
  const FlagSpec made = created_by({
      "--description=d",
      "--labels=env=dev",
      "--create-network=name=n",
      "--create-filestores=id=fs,name=locations/us-east1-b/instances/f,tier=ZONAL,capacityGb=1024,fileshare=s",
      "--create-buckets=id=gb,name=b",
      "--reserved-instances=id=r,reservation=zones/us-east1-b/reservations/r1",
      "--flex-start-instances=id=f,zone=us-east1-b,machineType=a4-highgpu-8g,maxDuration=1h",
      "--slurm-login-node=machineType=n2-standard-2,zone=us-east1-b",
      "--slurm-node-sets=id=a,computeId=r,staticNodeCount=1",
      "--slurm-node-sets=id=b,computeId=f",
      "--slurm-partitions=id=p,nodeSetIds=[a,b]",
      "--slurm-prolog-scripts=echo 1,echo 2",
  });
  const std::string mounts =
      R"("storageConfigs": [{"id": "fs", "localMount": "/home"}, {"id": "gb", "localMount": "/data0"}])";
  const auto expected = from_json<model::Cluster>(replace_all(R"({
    "name": "lab", "description": "d", "labels": {"env": "dev"},
    "networkResources": {"net-n": {"config": {"newNetwork": {"network": "projects/p/global/networks/n"}}}},
    "storageResources": {
      "fs": {"config": {"newFilestore": {"filestore": "projects/p/locations/us-east1-b/instances/f", "tier": "ZONAL",
                                         "fileShares": [{"capacityGb": 1024, "fileShare": "s"}]}}},
      "gb": {"config": {"newBucket": {"bucket": "b", "storageClass": "STANDARD"}}}},
    "computeResources": {
      "r": {"config": {"newReservedInstances": {"reservation": "projects/p/zones/us-east1-b/reservations/r1"}}},
      "f": {"config": {"newFlexStartInstances": {"zone": "us-east1-b", "machineType": "a4-highgpu-8g",
                                                 "maxDuration": "3600s"}}}},
    "orchestrator": {"slurm": {
      "loginNodes": {"count": 1, "zone": "us-east1-b", "machineType": "n2-standard-2", "enableOsLogin": true,
                     "enablePublicIps": true, MOUNTS},
      "nodeSets": [{"id": "a", "computeId": "r", "staticNodeCount": 1, "computeInstance": {}, MOUNTS},
                   {"id": "b", "computeId": "f", MOUNTS,
                    "computeInstance": {"bootDisk": {"type": "hyperdisk-balanced", "sizeGb": 100}}}],
      "partitions": [{"id": "p", "nodeSetIds": ["a", "b"]}], "prologBashScripts": ["echo 1", "echo 2"]}}})",
                                                              "MOUNTS", mounts));
  EXPECT_TRUE(same_message(made.spec, expected)) << to_json(made.spec);
  EXPECT_EQ(made.location, "us-east1");
}

TEST(CreateFlags, TheOlderSpellingNeedsNoStorageIds) {
  const model::Cluster spec =
      lab_with({"--filestores=locations/us-east1-b/instances/f1,locations/us-east1-b/instances/f2",
                "--buckets=A_Bucket.1", "--nfs=id=n,serverIpAddress=10.0.0.2,remoteMount=/x",
                "--create-lustres=lustre=locations/us-east1-b/instances/l,capacityGb=18000,filesystem=l",
                "--slurm-node-sets=id=a,computeId=c", "--slurm-partitions=id=p,nodesetIds=[a]"});
  EXPECT_THAT(mounts_of(spec.orchestrator().slurm().node_sets(0)),
              ElementsAre("a-bucket-1:/data0", "f1:/home", "f2:/shared0", "l:/scratch0", "n:/nfs0"));
}

TEST(CreateFlags, AMachinesKeysStandFlatOrInComputeInstance) {
  const std::string script = file_with("start.sh", "echo a,b\n");
  const std::string keys = "startupScript=" + script +
                           ",labels={k=v},bootDisk={type=hyperdisk-balanced,storagePools=[zones/z/storagePools/s]}";
  const model::Cluster flat = lab_with({"--slurm-node-sets=id=a,computeId=c,type=gce," + keys});
  EXPECT_TRUE(same_message(flat, lab_with({"--slurm-node-sets=id=a,computeId=c,computeInstance={" + keys + "}"})));
  const auto& instance = flat.orchestrator().slurm().node_sets(0).compute_instance();
  EXPECT_EQ(instance.startup_script(), "echo a,b\n");
  EXPECT_EQ(instance.boot_disk().size_gb(), 100);
  EXPECT_THAT(instance.boot_disk().storage_pools(), ElementsAre("projects/p/zones/z/storagePools/s"));
  std::filesystem::remove(script);
}

TEST(CreateFlags, SlurmsSettingsInEveryNotation) {
  const model::Cluster spec = lab_with(
      {"--slurm-config=priorityType=PRIORITY_MULTIFACTOR,prologFlags=ALLOC:X11,requeueExitCodes=[1,2],bf_window=60,"
       "schedulerParameters.bfBusyNodes=true,preemptParameters={youngest_first},additionalSettings.MaxArraySize=9",
       "--slurm-node-sets=id=a,computeId=c,config={weight=5}",
       "--slurm-partitions=id=p,nodeSetIds=a,config={maxTime=1:00:00}"});
  const model::SlurmOrchestrator& slurm = spec.orchestrator().slurm();
  EXPECT_THAT(slurm.config(), UnorderedElementsAre(
                                  Pair("priorityType", "priority/multifactor"), Pair("prologFlags", "Alloc,X11"),
                                  Pair("requeueExit", "1,2"), Pair("schedulerParameters", "bf_window=60,bf_busy_nodes"),
                                  Pair("preemptParameters", "youngest_first"), Pair("MaxArraySize", "9")));
  EXPECT_THAT(slurm.node_sets(0).config(), ElementsAre(Pair("weight", "5")));
  EXPECT_THAT(slurm.partitions(0).config(), ElementsAre(Pair("maxTime", "1:00:00")));
}

TEST(CreateFlags, ASlurmConfFile) {
  const std::string path =
      file_with("slurm.conf",
                "\xEF\xBB\xBF# Ours\r\nMaxArraySize = 9  # few\r\n\r\nNodeName=ns[1-2] Weight=3 \\\r\n"
                "  Features=\"a,b\"\r\nPartitionName=p MaxTime=5");
  Strings words{"--slurm-node-sets=[{id=ns2,computeId=c},{id=ns3,computeId=c}]",
                "--slurm-partitions=id=p,nodeSetIds=ns2", "--slurm-conf-file=" + path};
  const model::SlurmOrchestrator slurm = lab_with(words).orchestrator().slurm();
  EXPECT_THAT(slurm.config(), ElementsAre(Pair("MaxArraySize", "9")));
  EXPECT_THAT(slurm.node_sets(0).config(), UnorderedElementsAre(Pair("Weight", "3"), Pair("Features", "a,b")));
  EXPECT_TRUE(slurm.node_sets(1).config().empty());
  EXPECT_THAT(slurm.partitions(0).config(), ElementsAre(Pair("MaxTime", "5")));

  file_with("slurm.conf", "# Old line ends.\rClusterName=other\r");
  EXPECT_THAT([&] { lab_with(words); }, ThrowsMessage<Error>(HasSubstr("slurm.conf:2: ClusterName: hostler sets")));
  file_with("slurm.conf", "NodeName=other Weight=1\n");
  EXPECT_THAT([&] { lab_with(words); }, ThrowsMessage<Error>(HasSubstr("slurm.conf:1: NodeName \"other\" is not")));
  std::filesystem::remove(path);
}

TEST(CreateFlags, ConfigIsTheWholeClusterAsTextOrFile) {
  const model::Cluster spec = lab_with({"--slurm-node-sets=id=a,computeId=c"});
  const std::string path = file_with("cluster.json", to_json(spec));
  EXPECT_TRUE(same_message(created_by({"--config=" + to_json(spec)}).spec, spec));
  EXPECT_TRUE(same_message(created_by({"--config=" + path}).spec, spec));
  EXPECT_THAT([&] { created_by({"--config=" + path}, "us-west1"); },
              ThrowsMessage<Error>(HasSubstr("such as us-west1-a")));
  std::filesystem::remove(path);
}

TEST(CreateFlags, FaultsNameTheFlagAndTheKey) {
  const std::map<std::string, std::string> cases{
      {"--slurm-node-sets=id=a,computeId=c,staticNodeCount=two",
       "--slurm-node-sets[a].staticNodeCount: \"two\" is not"},
      {"--slurm-node-sets=id=a,computeId=c,staticNodeCont=2",
       "--slurm-node-sets[a]: unknown key \"staticNodeCont\"; did you mean"},
      {"--slurm-node-sets=id=a,computId=c", "did you mean \"computeId\"?"},
      {"--slurm-node-sets=id=a,computeId=d", "--slurm-node-sets[a].computeId: there is no compute resource \"d\""},
      {"--slurm-node-sets=id=a,computeId=c,compute_id=c", "the key \"compute_id\" is given twice"},
      {"--slurm-node-sets=id=a,type=gke", "--slurm-node-sets[a].type: must be gce"},
      {"--slurm-node-sets=id=a,computeId=c,bootDisk={type=pd-ssd}",
       "--slurm-node-sets[a].bootDisk.type: node set \"a\" cannot boot"},
      {"--slurm-node-sets=id=a,computeId=c,startupScript=/no/such.sh", "--slurm-node-sets[a].startupScript: "},
      {"--slurm-partitions=id=p,nodeSetIds=a,b", "--slurm-partitions: \"b\" is not KEY=VALUE"},
      {"--create-filestores=name=locations/us-east1-b/instances/f,tier=ZONAL", "needs the keys capacityGb, fileshare"},
      {"--create-filestores=id=f,name=locations/us-east1-b/instances/f,tier=ZONAL,fileshare=s,capacityGb=1100",
       "--create-filestores[f].capacityGb: storage \"f\" must hold from 1024"},
      {"--create-buckets=id=a,name=b", "cannot have the bucket \"a\" at /home"},
      {"--create-buckets=name=b,storageClass=NEARLINE,enableAutoclass=true",
       "--create-buckets.storageClass: cannot be"},
      {"--buckets=b,b", "already has storage with the id \"b\""},
      {"--on-demand-instances=id=c,zone=us-east1-b,machineType=n2-standard-2", "already has a compute resource"},
      {"--on-demand-instances=id=d,zone=us-west1-b,machineType=n2-standard-2", "--on-demand-instances[d].zone: "},
      {"--reserved-instances=id=r,reservation=r1", "--reserved-instances[r].reservation: \"r1\" names no zone"},
      {"--network=n", "takes both --network=NAME and --subnet"},
      {"--slurm-config=schedulerParameters.bfWidow=1", "--slurm-config.schedulerParameters: \"bfWidow\" is not one of"},
      {"--controller-version=24.11", "--controller-version: must be 25.05 or 26.05"},
      {"--description=\xFF", "--description: is not UTF-8"},
      {"--managed-instance-groups=id=m", "only Slurm clusters"},
      {"--config={}", "cannot be given together with --config"},
  };
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { lab_with({fault.first}); }, ThrowsMessage<Error>(HasSubstr(fault.second))) << fault.first;
  }
}

}  // namespace
}  // namespace hostler::gcloud
