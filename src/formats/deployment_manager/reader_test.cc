#include <rapidcheck.h>

#include "formats/reading_fixture.h"
#include "spec/resolve.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsSupersetOf;

class DeploymentManager : public ReadingTest {
 protected:
  // The properties start on line 7.
  static std::string with(const std::string& properties) {
    return "imports: [{path: slurm.jinja}]\nresources:\n- name: old\n  type: slurm.jinja\n  properties:\n    "
           "cluster_name   : g1\n" +
           indent(properties, "    ") + "\n";
  }

  resolved::Cluster resolved_of(const std::string& properties) {
    return resolve(read(with(properties)).spec, {}).cluster;
  }

  static Strings folders(const resolved::MachineGroup& group) {
    Strings all;
    for (const resolved::Mount& mount : group.mounts()) all.push_back(mount.path());
    return all;
  }
};

TEST_F(DeploymentManager, FlatFileCountsStaticNodesInItsMaximum) {
  const resolved::Cluster cluster = resolved_of(R"(static_node_count : 2
max_node_count : "10"
compute_machine_type : n1-standard-4
preemptible_bursting : True
gpu_type : nvidia-tesla-v100
gpu_count : 2
login_node_count : 2
suspend_time : 60
nfs_home_server : 10.0.0.9
controller_secondary_disk : True)");
  const resolved::MachineGroup& nodes = cluster.node_sets(0);
  EXPECT_EQ(cluster.default_partition(), "debug");
  EXPECT_EQ(std::tuple(nodes.id(), nodes.static_count(), nodes.dynamic_count(), nodes.suspend_seconds()),
            std::tuple("compute", 2, 8, 60));
  EXPECT_EQ(std::tuple(nodes.shape().cpus(), nodes.shape().gpu_type(), nodes.shape().gpu_count()),
            std::tuple(4, "v100", 2));
  EXPECT_EQ(nodes.provisioning_model(), resolved::SPOT);
  EXPECT_EQ(cluster.login().static_count(), 2);
  EXPECT_THAT(folders(nodes), ElementsAre("/apps", "/home", "/mnt/disks/sec"));
  EXPECT_EQ(cluster.storage(1).resource(), "10.0.0.9:/home");
}

TEST_F(DeploymentManager, PartitionsHaveTheirOwnMachinesAndMounts) {
  const resolved::Cluster cluster =
      resolved_of(R"(network_storage: [{server_ip: 10.0.0.2, remote_mount: /a, local_mount: /all, fs_type: nfs}]
login_network_storage: [{server_ip: 10.0.0.2, remote_mount: /b, local_mount: /head}]
partitions:
- {name: small_jobs, machine_type: n1-standard-4, max_node_count: 3, static_node_count: 3, vpc_subnet: s}
- name: login
  image: my-image
  machine_type: n1-standard-4
  max_node_count: 5
  exclusive: True
  enable_placement: True
  regional_capacity: True
  regional_policy: {locations: {zones/us-west1-a: {preference: DENY}, zones/us-west1-c: {preference: ALLOW}}}
  network_storage: [{server_ip: none, remote_mount: bucket, local_mount: /data, fs_type: gcsfuse, mount_options: allow_other}])");
  ASSERT_EQ(cluster.node_sets_size(), 2);
  EXPECT_EQ(cluster.default_partition(), "small_jobs");
  EXPECT_EQ(cluster.node_sets(0).dynamic_count(), 0);
  EXPECT_EQ(cluster.node_sets(0).shape().cpus(), 4);
  EXPECT_EQ(cluster.node_sets(1).shape().cpus(), 2);
  EXPECT_TRUE(cluster.partitions(1).exclusive());
  EXPECT_THAT(folders(cluster.login()), ElementsAre("/all", "/apps", "/head", "/home"));
  EXPECT_THAT(folders(cluster.node_sets(0)), ElementsAre("/all", "/apps", "/home"));
  EXPECT_THAT(folders(cluster.node_sets(1)), ElementsAre("/all", "/apps", "/data", "/home"));
}

TEST_F(DeploymentManager, MarketplaceFileHasThePartitionsThatItEnables) {
  const resolved::Cluster cluster = resolved_of(R"(network: [default]
subnetwork: [default]
compute1_static_node_count: 1
compute2_enabled: false
compute2_max_node_count: 4
compute3_enabled: true
compute3_partition_name: gpu
compute3_gpu_type: nvidia-tesla-t4
compute3_gpu_count: 1
compute_node_access: Full Cloud API access
netstore_enabled: true
netstore_server_ip: 10.0.0.2
netstore_remote_mount: /x
netstore_local_mount: /apps)");
  ASSERT_EQ(cluster.partitions_size(), 2);
  EXPECT_EQ(std::tuple(cluster.partitions(0).id(), cluster.partitions(1).id()), std::tuple("p1", "gpu"));
  EXPECT_EQ(cluster.node_sets(0).dynamic_count(), 9);
  EXPECT_EQ(cluster.node_sets(1).shape().gpu_type(), "t4");
  EXPECT_EQ(cluster.storage(0).resource(), "10.0.0.2:/x");
}

TEST_F(DeploymentManager, UsersAreMadeAndWhatIsOldIsReplaced) {
  const ClusterFile file = read(with(R"(max_node_count: 1
munge_key: < MUNGE Key >
default_users: ada, Bob.B@example.com,ada
default_account: physics
slurm_version: 17.11.8
login_image: projects/p/global/images/family/schedmd-slurm-21-08-8-centos-7
network_storage: [{server_ip: <storage host>, remote_mount: /home, local_mount: /home}])"));
  ASSERT_EQ(file.spec.users_size(), 2);
  EXPECT_EQ(file.spec.users(1).name(), "bob_b_example_com");
  EXPECT_THAT(file.spec.users(0).accounts(), ElementsAre("physics"));
  EXPECT_FALSE(file.spec.orchestrator().slurm().login_nodes().has_boot_disk());
  EXPECT_THAT(file.notes, IsSupersetOf({Says("warning: f.yaml:8: munge_key: ", "placeholder"),
                                        Says("warning: f.yaml:13: server_ip: "), Says("Slurm 17.11.8 is replaced"),
                                        Says("these images", "21-08-8-centos-7")}));
}

TEST_F(DeploymentManager, EachMistakeIsOneFaultOnItsLine) {
  for (const auto& [properties, start, cause] : std::vector<std::array<std::string, 3>>{
           {"static_node_count: 3\nmax_node_count: 2", "8: max_node_count", "at least 3"},
           {"max_node_count: ten", "7: max_node_count", "expected a number"},
           {"max_node_count: 1\nsuspend_tim: 5", "8: suspend_tim", "\"suspend_time\""},
           {"max_node_count: 1\ncompute_machine_type: n1-standard-3", "8: compute_machine_type", "no machine type"},
           {"max_node_count: 1\ndefault_users: root", "8: default_users.name", "system account"},
           {"max_node_count: 1\ngpu_count: 1", "8: gpu_count", "needs a gpu_type"},
           {"max_node_count: 1\ncloudsql: {user: a}", "8: cloudsql", "unsupported"},
           {"partitions:\n- {name: a}", "8: partitions[0].max_node_count", "is required"},
       }) {
    EXPECT_THAT(faults(with(properties)), ElementsAre(Says("f.yaml:" + start + ": ", cause)));
  }
  EXPECT_THAT(faults("resources: [{name: a, type: compute.v1.instance}]"),
              Contains(Says("f.yaml:1: resources: needs an entry")));

  const std::string more = with("max_node_count: 1") + "- {name: vm, type: compute.v1.instance}\n";
  EXPECT_THAT(faults(more), ElementsAre(Says("f.yaml:8: resources[1]: unsupported")));
  overrides.ignore_unsupported = true;
  EXPECT_THAT(read(more).notes, Contains(Says("left out: f.yaml:8: resources[1]")));
}

TEST_F(DeploymentManager, AnyValueUnderAnyKeyGivesAClusterOrFaults) {
  const Strings keys = split(
      "partitions network_storage zone vpc_net cidr default_users default_account login_labels gpu_count "
      "compute1_machine_type compute2_enabled netstore_enabled nfs_apps_server suspend_time login_access login_image",
      ' ');
  const Strings values =
      split("-1|0|x|True|[]|{}|[{}]|[[x]]|< a >|[{name: a, max_node_count: 1}]|{a: [b]}|1e99|''|null", '|');
  EXPECT_TRUE(rc::check([&] {
    std::string properties = "max_node_count: 1";
    for (int count = 0; count < 2; ++count) {
      properties += "\n" + *rc::gen::elementOf(keys) + ": " + *rc::gen::elementOf(values);
    }
    for (const std::string& line : faults(with(properties))) RC_ASSERT(line.starts_with("f.yaml:"));
  }));
}

}  // namespace
}  // namespace hostler
