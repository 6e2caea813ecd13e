#include "slurm/config.h"

#include <gmock/gmock.h>

#include "base/process.h"
#include "spec/sample_cluster.h"
#include "spec/sample_hosts.h"

namespace hostler::slurm {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr const char* kTwoSets = R"("nodeSets": [
    {"id": "cpu", "computeId": "small", "staticNodeCount": 2, "maxDynamicNodeCount": 3, "suspendTime": "20s"},
    {"id": "gpu", "computeId": "gpu", "maxDynamicNodeCount": 1, "suspendTime": "60s"}])";

Installation installed(const std::string& version, bool munge = true) {
  return interpret({.banner = "slurm-wlm " + version + "\n", .munged = munge, .auth_slurm = true, .pmix = true});
}

Strings lines_of(const resolved::Cluster& cluster, const Installation& installation = installed("22.05.8")) {
  return split(slurm_conf(cluster, installation), '\n');
}

TEST(Installation, SlurmsOwnAuthenticationFallsBackToMunge) {
  EXPECT_EQ(with_preferred_auth(installed("23.11.4"), true).auth, Auth::kSlurm);
  EXPECT_EQ(with_preferred_auth(installed("23.11.4"), false).auth, Auth::kMunge);
  EXPECT_EQ(with_preferred_auth(installed("22.05.8"), true).auth, Auth::kMunge);
}

TEST(Installation, KnowsWhatEachReleaseCanDo) {
  EXPECT_TRUE(installed("22.05.8").hides_cloud_nodes);
  EXPECT_FALSE(installed("23.02.1").hides_cloud_nodes);
  EXPECT_FALSE(installed("24.11.0").resets_every_requeued_job);
  EXPECT_TRUE(installed("24.11.1").resets_every_requeued_job);
  EXPECT_THAT(cgroup_conf(sample_cluster(""), installed("23.11.4")), HasSubstr("cgroup/v1"));
  EXPECT_THAT(cgroup_conf(sample_cluster(""), installed("24.11.5")), HasSubstr("disabled"));
  EXPECT_THAT(lines_of(sample_cluster(""), installed("24.11.5", false)),
              IsSupersetOf({"AuthType=auth/slurm", "CredType=cred/slurm", "AuthInfo=disable_sack"}));
  EXPECT_FALSE(installed("23.11.4", false).runs_sackd_everywhere());
  EXPECT_THAT([] { installed("21.08.5"); }, ThrowsMessage<Error>(HasSubstr("too old")));
  EXPECT_THAT([] { installed("22.05.8", false); }, ThrowsMessage<Error>(HasSubstr("neither MUNGE nor auth/slurm")));
  EXPECT_THAT([] { installed("what"); }, ThrowsMessage<Error>(HasSubstr("cannot find")));
}

TEST(Installation, ANewSlurmctldStartsAfterAnEarlyCrash) {
  const TemporaryFolder state;
  const auto keeps_its_name_with = [&](const Strings& files) {
    for (const std::string& file : files) write_file(state.path() / file, "");
    run_checked({.argv = slurmctld_preparation(sample_cluster(""), installed("25.05.8"), state.path())});
    return fs::exists(state.path() / "clustername");
  };
  EXPECT_FALSE(keeps_its_name_with({"clustername", "job_state", "node_state"}));
  EXPECT_TRUE(keeps_its_name_with({"clustername", "assoc_usage", "fed_mgr_state", "resv_state", "trigger_state"}));
  EXPECT_TRUE(slurmctld_preparation(sample_cluster(""), installed("24.11.5")).empty());
}

TEST(SlurmConf, DescribesNodesAndPowerSaving) {
  const resolved::Cluster cluster = sample_cluster(kTwoSets);
  EXPECT_THAT(
      lines_of(cluster),
      IsSupersetOf(
          {"NodeName=lab-cpu-[0-1] CPUs=2 Sockets=1 CoresPerSocket=1 ThreadsPerCore=2 RealMemory=7117",
           "NodeName=lab-cpu-[2-4] CPUs=2 Sockets=1 CoresPerSocket=1 ThreadsPerCore=2 RealMemory=7117 State=CLOUD",
           "PartitionName=main Nodes=lab-cpu-[0-1],lab-cpu-[2-4],lab-gpu-0 DefMemPerCPU=3558 Default=YES",
           "SuspendExcNodes=lab-cpu-[0-1]", "SuspendTime=60", "SlurmUser=slurm"}));
  EXPECT_THAT(gres_conf(cluster), HasSubstr("\nNodeName=lab-gpu-0 Name=gpu Type=a100 File=/dev/nvidia[0-1]\n"));
}

TEST(SlurmConf, HasNoControllerPrologWithoutDynamicNodes) {
  EXPECT_THAT(lines_of(sample_cluster(kTwoSets)), Contains(StartsWith("PrologSlurmctld=")));
  EXPECT_THAT(lines_of(sample_cluster(R"("nodeSets": [{"id": "a", "computeId": "small", "staticNodeCount": 1}])")),
              Not(Contains(StartsWith("PrologSlurmctld="))));
}

TEST(SlurmConf, FilesSettingsReplaceOursOrJoinOurLists) {
  const Strings lines = lines_of(sample_cluster(R"(
      "config": {"mpiDefault": "pmi2", "SchedulerParameters": "bf_interval=9, batch_sched_delay=2"},
      "nodeSets": [{"id": "a", "computeId": "small", "staticNodeCount": 1, "config": {"Features": "x Gres=gpu:9"}}],
      "partitions": [{"id": "p", "nodeSetIds": ["a"], "config": {"DefMemPerNode": "100"}}])"));
  EXPECT_THAT(lines, IsSupersetOf({"mpiDefault=pmi2", "PartitionName=p Nodes=lab-a-0 Default=YES DefMemPerNode=100",
                                   "SchedulerParameters=bf_interval=9,batch_sched_delay=2,bf_continue,nohold_on_prolog_"
                                   "fail,salloc_wait_nodes"}));
  EXPECT_THAT(lines, Not(Contains("MpiDefault=pmix")));
  EXPECT_THAT(lines, Contains(testing::EndsWith(R"( Features="x Gres=gpu:9")")));
}

TEST(SlurmConf, GivesEachHostItsOwnAddressAndGpus) {
  resolved::Cluster cluster =
      sample_hosts({{"Head", {}}, {"node1", {"v100", "p100", "v100"}}, {"node2", {"a100_1g.5gb"}}});
  resolved::Gpu& instance = *cluster.mutable_node_sets(0)->mutable_hosts(2)->mutable_shape()->mutable_gpus(0);
  instance.add_files("/dev/cap3");
  instance.add_files("/dev/cap4");
  *cluster.add_partitions() = from_json<resolved::Partition>(
      R"({"id": "old", "nodeSetIds": ["gpu"], "choosesNodes": true, "nodes": ["node1"]})");
  cluster.mutable_accounting();
  const std::string shape = "CPUs=8 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=15104";
  EXPECT_THAT(lines_of(cluster),
              IsSupersetOf(Strings{"SlurmctldHost=Head(10.0.0.100)", "AccountingStorageHost=10.0.0.100",
                                   "NodeName=Head NodeAddr=10.0.0.100 " + shape,
                                   "NodeName=node1 NodeAddr=10.0.0.49 " + shape + " Gres=gpu:p100:1,gpu:v100:2",
                                   "PartitionName=main Nodes=Head,node1,node2 DefMemPerCPU=1888 Default=YES",
                                   "PartitionName=old Nodes=node1 DefMemPerCPU=1888",
                                   "AccountingStorageTRES=gres/gpu,gres/gpu:a100_1g.5gb,gres/gpu:p100,gres/gpu:v100"}));
  EXPECT_THAT(gres_conf(cluster), testing::EndsWith(R"(
NodeName=node1 Name=gpu Type=v100 File=/dev/nvidia0
NodeName=node1 Name=gpu Type=p100 File=/dev/nvidia1
NodeName=node1 Name=gpu Type=v100 File=/dev/nvidia2
NodeName=node2 Name=gpu Type=a100_1g.5gb MultipleFiles=/dev/nvidia0,/dev/cap3,/dev/cap4
)"));
}

TEST(SlurmConf, ConfinesJobsOnRealMachinesAlone) {
  const auto files = [](const resolved::Cluster& cluster) {
    return slurm_conf(cluster, installed("26.05.3")) + cgroup_conf(cluster, installed("26.05.3"));
  };
  resolved::Cluster in_cloud = sample_cluster(kTwoSets);
  EXPECT_THAT(files(in_cloud), testing::AllOf(HasSubstr("config_overrides"), Not(HasSubstr("/cgroup"))));
  in_cloud.set_provider("gce");
  for (resolved::Cluster cluster : {in_cloud, sample_hosts({{"node1", {}}})}) {
    EXPECT_THAT(split(files(cluster), '\n'),
                IsSupersetOf({"ProctrackType=proctrack/cgroup", "TaskPlugin=task/cgroup,task/affinity",
                              "ConstrainCores=yes", "ConstrainRAMSpace=yes", "ConstrainDevices=yes"}));
    cluster.set_unconfined(true);
    EXPECT_THAT(files(cluster),
                Not(testing::AnyOf(HasSubstr("config_overrides"), HasSubstr("/cgroup"), HasSubstr("Constrain"))));
  }
}

}  // namespace
}  // namespace hostler::slurm
