#include "slurm/config.h"

#include <gmock/gmock.h>

#include "spec/sample_cluster.h"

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
  EXPECT_THAT(cgroup_conf(sample_cluster(""), installed("23.11.4")), HasSubstr("cgroup/v1"));
  EXPECT_THAT(cgroup_conf(sample_cluster(""), installed("24.11.5")), HasSubstr("disabled"));
  EXPECT_THAT(lines_of(sample_cluster(""), installed("24.11.5", false)),
              IsSupersetOf({"AuthType=auth/slurm", "CredType=cred/slurm"}));
  EXPECT_THAT([] { installed("21.08.5"); }, ThrowsMessage<Error>(HasSubstr("too old")));
  EXPECT_THAT([] { installed("22.05.8", false); }, ThrowsMessage<Error>(HasSubstr("neither MUNGE nor auth/slurm")));
  EXPECT_THAT([] { installed("what"); }, ThrowsMessage<Error>(HasSubstr("cannot find")));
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

}  // namespace
}  // namespace hostler::slurm
