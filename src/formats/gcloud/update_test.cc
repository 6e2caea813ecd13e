#include <gmock/gmock.h>

#include "base/json.h"
#include "formats/gcloud/typed_flags.h"

namespace hostler::gcloud {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

// As a short file gives it, which keeps few of Google's rules.
model::Cluster from_a_file() {
  return from_json<model::Cluster>(R"({
    "name": "lab", "users": [{"name": "ada"}], "labels": {"a": "1", "b": "2"},
    "storageResources": {"old": {"config": {"existingBucket": {"bucket": "old-data"}}}},
    "computeResources": {"cpu": {"config": {"newOnDemandInstances": {"machineType": "n1-standard-2"}}}},
    "orchestrator": {"slurm": {
      "nodeSets": [{"id": "cpu", "computeId": "cpu", "staticNodeCount": 2, "gpus": "t4:1",
                    "storageConfigs": [{"id": "old", "localMount": "/data3"}],
                    "computeInstance": {"bootDisk": {"type": "pd-ssd", "sizeGb": 60}}}],
      "prologBashScripts": ["echo 1\n", "echo 2"],
      "config": {"MaxArraySize": "9", "KillWait": "5", "SchedulerParameters": "bf_window=60,sched_interval=5"}}}})");
}

model::Cluster after(const Strings& words, const model::Cluster& stored = from_a_file()) {
  return updated(stored, typed_flags(words), {"p", "us-central1", "lab"}, "");
}

TEST(UpdateFlags, ChangeOnlyWhatTheyName) {
  model::Cluster expected = from_a_file();
  model::SlurmOrchestrator& slurm = *expected.mutable_orchestrator()->mutable_slurm();
  slurm.mutable_node_sets(0)->set_static_node_count(0);
  slurm.mutable_node_sets(0)->mutable_compute_instance()->mutable_boot_disk()->set_size_gb(80);
  slurm.mutable_login_nodes()->set_count(2);
  const model::Cluster spec = after(
      {"--update-slurm-node-sets=id=cpu,staticNodeCount=0,bootDisk={sizeGb=80}", "--update-slurm-login-node=count=2"});
  EXPECT_TRUE(same_message(spec, expected)) << to_json(spec);
}

TEST(UpdateFlags, LabelsAndScripts) {
  const model::Cluster spec = after({"--remove-labels=a", "--add-labels=b=3,c=4",
                                     "--remove-slurm-prolog-scripts=echo 1", "--add-slurm-prolog-scripts=^;^echo 3,4"});
  EXPECT_THAT(spec.labels(), UnorderedElementsAre(Pair("b", "3"), Pair("c", "4")));
  EXPECT_THAT(spec.orchestrator().slurm().prolog_bash_scripts(), ElementsAre("echo 2", "echo 3,4"));
}

TEST(UpdateFlags, ANewPartitionLeavesTheImpliedOneAsTheDefault) {
  const model::SlurmOrchestrator slurm =
      after({"--add-spot-instances=id=s,zone=us-central1-a,machineType=n2-standard-2",
             "--add-slurm-node-sets=id=more,computeId=s", "--add-slurm-partitions=id=cheap,nodeSetIds=[more]"})
          .orchestrator()
          .slurm();
  EXPECT_EQ(slurm.default_partition(), "main");
  EXPECT_THAT(slurm.partitions(0).node_set_ids(), ElementsAre("cpu"));
  EXPECT_THAT(slurm.partitions(1).node_set_ids(), ElementsAre("more"));
  EXPECT_THAT(mounts_of(slurm.node_sets(1)), ElementsAre("old:/data3"));
}

TEST(UpdateFlags, StorageIsMountedBesideWhatIsThereAndNeverAtHome) {
  const model::Cluster more = after({"--add-new-storage-buckets=id=b,name=b",
                                     "--add-filestore-instances=id=a,name=locations/us-central1-a/instances/a"});
  EXPECT_THAT(mounts_of(more.orchestrator().slurm().node_sets(0)), ElementsAre("old:/data3", "a:/shared0", "b:/data4"));
  EXPECT_THAT(mounts_of(more.orchestrator().slurm().login_nodes()), IsEmpty());
  const model::Cluster fewer =
      after({"--remove-storage-buckets=b", "--remove-filestore-instances=locations/us-central1-a/instances/a"}, more);
  EXPECT_TRUE(same_message(fewer, from_a_file())) << to_json(fewer);
}

TEST(UpdateFlags, SettingsAreMergedAndKeepTheirSpelling) {
  const model::Cluster spec =
      after({"--update-slurm-config=maxArraySize=10,killWait=,schedulerParameters={bfWindow=,bfContinue=true}"});
  EXPECT_THAT(
      spec.orchestrator().slurm().config(),
      UnorderedElementsAre(Pair("MaxArraySize", "10"), Pair("SchedulerParameters", "sched_interval=5,bf_continue")));
  EXPECT_THAT(after({"--update-slurm-config="}).orchestrator().slurm().config(), IsEmpty());
}

TEST(UpdateFlags, ConfigChangesWhatTheMaskNamesAndKeepsHostlersFields) {
  const model::Cluster spec = after(
      {R"(--config={"description": "no", "orchestrator": {"slurm": {"nodeSets": [{"id": "cpu", "computeId": "cpu"}]}}})",
       "--update-mask=labels,orchestrator.slurm.node_sets"});
  EXPECT_THAT(spec.description(), IsEmpty());
  EXPECT_THAT(spec.labels(), IsEmpty());
  EXPECT_EQ(spec.orchestrator().slurm().node_sets(0).static_node_count(), 0);
  EXPECT_EQ(spec.orchestrator().slurm().node_sets(0).gpus(), "t4:1");
}

TEST(UpdateFlags, FaultsNameTheFlag) {
  const std::map<std::string, std::string> cases{
      {"--update-slurm-node-sets=id=cpus,staticNodeCount=1",
       "--update-slurm-node-sets[cpus]: there is no node set \"cpus\""},
      {"--update-slurm-node-sets=staticNodeCount=1", "needs the key id"},
      {"--add-slurm-node-sets=id=cpu,computeId=cpu", "--add-slurm-node-sets[cpu].id: another node set"},
      {"--remove-labels=z", "--remove-labels: there is no label \"z\""},
      {"--remove-spot-instances=cpu", "use --remove-on-demand-instances"},
      {"--remove-on-demand-instances=cpu", "nodeSets[cpu].computeId: there is no compute resource"},
      {"--remove-slurm-partitions=main", "keeps at least one partition"},
      {"--remove-lustre-instances=old", "the cluster has none"},
      {"--add-storage-buckets=id=again,name=old-data", "already has \"old-data\", as \"old\""},
      {"--remove-slurm-epilog-scripts=echo 2", "has no script \"echo 2\""},
      {"--update-slurm-login-node=machineType=e2-small",
       "--update-slurm-login-node.machineType: the login nodes must be N2"},
      {"--config={}", "needs --update-mask"},
      {"--update-mask=labels", "goes with --config"},
  };
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { after({fault.first}); }, ThrowsMessage<Error>(HasSubstr(fault.second))) << fault.first;
  }
  EXPECT_THAT([] { after({}); }, ThrowsMessage<Error>(HasSubstr("no flag says what to change")));
}

}  // namespace
}  // namespace hostler::gcloud
