#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/json.h"
#include "formats/cluster_file.h"

namespace hostler::blueprint {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;

// Settings of the four modules that every cluster has, in YAML's flow style, and further modules from line 11.
struct Parts {
  std::string network;
  std::string node_set;
  std::string partition;
  std::string controller;
  std::string more;
  std::string node_set_uses;
  std::string controller_uses;
};

std::string entry(const std::string& id, const std::string& source, const std::string& use,
                  const std::string& settings) {
  return fmt::format("  - {{id: {}, source: {}, use: [{}], settings: {{{}}}}}\n", id, source, use, settings);
}

std::string script(const std::string& id, const std::string& settings) {
  return entry(id, "modules/scripts/startup-script", "", settings);
}

class Modules : public testing::Test {
 protected:
  ClusterFile read(const Parts& parts, const Overrides& overrides = {}) {
    const std::string slurm = "community/modules/{}/schedmd-slurm-gcp-v6-";
    const std::string compute = replace_all(slurm, "{}", "compute");
    const std::string scheduler = replace_all(slurm, "{}", "scheduler");
    write_file(
        folder_.path() / "b.yaml",
        "blueprint_name: b\nvars: {deployment_name: 7my_lab-cluster, project_id: p, region: r, zone: r-a}\n"
        "deployment_groups:\n- group: g\n  modules:\n" +
            entry("net", "modules/network/vpc", "", parts.network) +
            entry("Big_nodes-of-the-lab-1", compute + "nodeset", "net," + parts.node_set_uses, parts.node_set) +
            entry("part", compute + "partition", "Big_nodes-of-the-lab-1", "partition_name: p, " + parts.partition) +
            entry("login", scheduler + "login", "net", "") +
            entry("head", scheduler + "controller", "net, part, login," + parts.controller_uses, parts.controller) +
            parts.more);
    return read_cluster_file(folder_.path() / "b.yaml", overrides);
  }

  model::SlurmOrchestrator slurm(const Parts& parts) { return read(parts).spec.orchestrator().slurm(); }

  std::string refusal(const Parts& parts, const Overrides& overrides = {}) {
    try {
      read(parts, overrides);
    } catch (const Error& error) {
      return replace_all(error.what(), folder_.path().string() + "/", "");
    }
    return "";
  }

  TemporaryFolder folder_;
};

template <typename Group>
Strings mounts_of(const Group& group) {
  Strings mounts;
  for (const auto& config : group.storage_configs()) mounts.push_back(config.id() + ":" + config.local_mount());
  return mounts;
}

template <typename Group>
Strings destinations_of(const Group& group) {
  Strings names;
  for (const auto& runner : group.runners()) names.push_back(runner.destination());
  return names;
}

TEST_F(Modules, UpstreamsNamesAndDefaults) {
  const model::Cluster spec = read({}).spec;
  const model::SlurmNodeSet& nodes = spec.orchestrator().slurm().node_sets(0);

  EXPECT_EQ(spec.name(), "mylabclust");
  EXPECT_EQ(nodes.id(), "ignodesofthela");
  EXPECT_EQ(nodes.max_dynamic_node_count(), 10);
  EXPECT_EQ(spec.compute_resources().at(nodes.id()).config().new_on_demand_instances().machine_type(),
            "c2-standard-60");
  EXPECT_EQ(nodes.compute_instance().instance_options().threads_per_core(), 1);
  EXPECT_TRUE(nodes.placement().compact());
  EXPECT_TRUE(spec.orchestrator().slurm().partitions(0).exclusive());
  EXPECT_EQ(spec.controller().boot_disk().type(), "pd-ssd");
  EXPECT_THAT(mounts_of(nodes), ElementsAre("opt-apps:/opt/apps"));
  const model::NetworkResource& network = spec.network_resources().at("net");
  EXPECT_EQ(network.config().new_network().network(), "projects/p/global/networks/7my-lab-cluster-net");
  EXPECT_EQ(network.config().new_network().subnetworks(0).ip_range(), "10.0.0.0/24");
  EXPECT_EQ(network.firewall_rules_size(), 2);
}

TEST_F(Modules, RefusalsNameTheLineAndTheSetting) {
  const std::vector<std::pair<Parts, std::string>> cases{
      {{.node_set = "node_count_static: 1"}, "b.yaml:8: part.exclusive: an exclusive partition cannot"},
      {{.node_set = "node_count_dynamic_max: 0"}, "has no nodes"},
      {{.node_set = "machine_type: n2-standard-3"}, ".machine_type: there is no machine type"},
      {{.node_set = "machine_type: c3-standard-4"}, "cannot boot from pd-standard"},
      {{.node_set = "reservation_name: r, zones: [r-b]"}, ".zones: must be empty"},
      {{.node_set = "reservation_name: r, dws_flex: {}"}, ".reservation_name: a reservation cannot"},
      {{.node_set = "reservation_name: a/b"}, ".reservation_name: must be"},
      {{.node_set = "dws_flex: {max_run_duration: 5}"}, ".max_run_duration: must be from"},
      {{.node_set = "dws_flex: {enabeld: false}"}, "did you mean \"enabled\""},
      {{.node_set = "enable_placement: false, accelerator_topology: 1x72"}, "needs enable_placement"},
      {{.node_set = "bandwidth_tier: fast"}, ".bandwidth_tier: must be one of"},
      {{.node_set = "instance_image: {family: f}"}, "needs a project"},
      {{.node_set = "node_conf: {CPUs: 7}"}, "CPUs: unsupported"},
      {{.partition = "partition_conf: {AllowAccounts: a}"}, "AllowAccounts: unsupported"},
      {{.controller = "enable_backup_controller: true"}, "b.yaml:10: head.enable_backup_controller: unsupported"},
      {{.network = "enable_cloud_router: false"}, "b.yaml:6: net.enable_cloud_router: Cloud NAT needs"},
      {{.network = "subnetworks: [{subnet_name: s, new_bits: 30}]"}, "has no room"},
      {{.more = script("s", "runners: [{type: shell, destination: a}]")}, "either content or source"},
      {{.more = script("s", "runners: [{type: bash, destination: a, content: b}]")}, "must be one of shell"},
      {{.more = script("s", "runners: [{type: data, destination: a, source: gone}]")}, "gone"},
      {{.more = script("s", "runners: [{type: data, destination: ../a, content: b}]"), .node_set_uses = "s"},
       "b.yaml:11:"},
      {{.more = entry("f", "modules/file-system/filestore", "", "")}, "network_id: is required"}};
  for (const auto& [parts, message] : cases) EXPECT_THAT(refusal(parts), HasSubstr(message));
}

TEST_F(Modules, NodeConfBecomesAShapeAndSettings) {
  const auto nodes = slurm({.node_set = "advanced_machine_features: {threads_per_core: null}, "
                                        "node_conf: {SocketsPerBoard: 2, CoresPerSocket: 15, CPUs: 60, Weight: 3}"})
                         .node_sets(0);
  EXPECT_EQ(nodes.compute_instance().instance_options().threads_per_core(), 0);
  EXPECT_EQ(to_json(nodes.shape()), R"({"sockets":2,"coresPerSocket":15})");
  EXPECT_THAT(nodes.config(), ElementsAre(Pair("Weight", "3")));
}

TEST_F(Modules, PartitionsTimesGoToItsNodeSets) {
  const auto timed = slurm({.partition = "exclusive: false, suspend_time: 60, partition_conf: "
                                         "{SuspendTime: 90, ResumeTimeout: 900, Hidden: YES, DefMemPerCPU: null}"});
  EXPECT_EQ(timed.node_sets(0).suspend_time().seconds(), 90);
  EXPECT_EQ(timed.node_sets(0).boot_timeout().seconds(), 900);
  EXPECT_THAT(timed.partitions(0).config(), ElementsAre(Pair("Hidden", "YES")));
  EXPECT_TRUE(slurm({.partition = "exclusive: false, suspend_time: -1"}).node_sets(0).never_suspend());
}

TEST_F(Modules, TemplatesAndCloudParametersBecomeSettings) {
  write_file(folder_.path() / "own.tpl",
             "# mine\r\nMaxJobCount=7 # few\r\nProctrackType=proctrack/cgroup\nMpiDefault={mpi_default}\ninclude "
             "cloud.conf\n");
  const ClusterFile file =
      read({.controller = "slurm_conf_tpl: own.tpl, cloud_parameters: {private_data: [jobs, usage], resume_rate: 0, "
                          "prolog_flags: 'Alloc,Contain', switch_type: switch/nvidia_imex}"});
  EXPECT_THAT(
      file.spec.orchestrator().slurm().config(),
      UnorderedElementsAre(Pair("MaxJobCount", "7"), Pair("PrivateData", "jobs,usage"), Pair("PrologFlags", "Alloc")));
  EXPECT_THAT(file.spec.orchestrator().slurm().cloud_config(),
              UnorderedElementsAre(Pair("PrologFlags", "Alloc,Contain"), Pair("SwitchType", "switch/nvidia_imex")));
  EXPECT_THAT(file.notes, Contains(HasSubstr("MpiDefault, ProctrackType")));
}

TEST_F(Modules, ScriptsNestAndFilesKeepTheirBytes) {
  fs::create_directories(folder_.path() / "files/deep");
  write_file(folder_.path() / "files/deep/blob", std::string("\0\xFF", 2));
  write_file(folder_.path() / "files/text", "a\r\n");
  const auto nodes =
      slurm(
          {.node_set = R"x(startup_script: "#!/bin/sh\nbefore\n$(outer.startup_script)\nafter")x",
           .more = script("inner", "runners: [{type: data, destination: /srv, source: files}]") +
                   script("outer", R"x(runners: [{type: shell, destination: i, content: "$(inner.startup_script)"}, )x"
                                   R"x({type: shell, destination: o, content: x, args: '-e "a=b"'}])x")})
          .node_sets(0)
          .compute_instance();
  ASSERT_THAT(destinations_of(nodes),
              ElementsAre("nodeset-startup.sh", "/srv/deep/blob", "/srv/text", "o", "nodeset-startup.sh.2"));
  EXPECT_EQ(nodes.runners(1).base64_content(), "AP8=");
  EXPECT_EQ(nodes.runners(2).content(), "a\r\n");
  EXPECT_EQ(nodes.runners(3).args(), "-e a=b");
  EXPECT_EQ(nodes.runners(4).content(), "#!/bin/sh\n\nafter");
}

TEST_F(Modules, ScriptsThatDoubleAreRefused) {
  std::string more = script("s0", "runners: [{type: shell, destination: a, content: b}]");
  for (int i = 1; i < 60; ++i) {
    more += script(
        fmt::format("s{}", i),
        fmt::format(
            R"x(runners: [{{type: shell, destination: a, content: "$(s{0}.startup_script)$(s{0}.startup_script)"}}])x",
            i - 1));
  }
  EXPECT_THAT(refusal({.more = more}), HasSubstr("more than 2000 runners"));
}

TEST_F(Modules, OneBucketMountedTwiceIsOneResource) {
  const model::Cluster spec =
      read({.more =
                entry("b", "modules/file-system/cloud-storage-bucket", "", "random_suffix: true, local_mount: /gcs/") +
                entry("again", "modules/file-system/pre-existing-network-storage", "",
                      R"x(fs_type: gcsfuse, remote_mount: "$(b.gcs_bucket_path)", local_mount: /again)x") +
                script("s", R"x(runners: ["$(again.client_install_runner)", "$(again.mount_runner)"])x") +
                entry("nfs", "community/modules/file-system/nfs-server", "net", "local_mounts: [/home, /opt/apps]"),
            .node_set_uses = "s",
            .controller_uses = "b, nfs"})
          .spec;
  const auto& nodes = spec.orchestrator().slurm().node_sets(0);
  EXPECT_EQ(spec.storage_resources_size(), 3);
  EXPECT_THAT(mounts_of(nodes), ElementsAre("b:/again", "b:/gcs", "nfs-home:/home", "nfs-opt-apps:/opt/apps"));
  EXPECT_THAT(destinations_of(nodes.compute_instance()), ElementsAre());
  EXPECT_THAT(mounts_of(spec.controller()), ElementsAre("b:/gcs", "nfs-home:/home", "nfs-opt-apps:/opt/apps"));
}

TEST_F(Modules, MetadataKeepsAReference) {
  const auto nodes = slurm({.node_set = R"x(metadata: {bucket: "$(b.gcs_bucket_name)"})x",
                            .more = entry("b", "modules/file-system/cloud-storage-bucket", "", "random_suffix: true")});
  EXPECT_THAT(nodes.node_sets(0).compute_instance().instance_options().metadata(),
              ElementsAre(Pair("bucket", "${hostler:storage.b.name}")));
}

TEST_F(Modules, SubnetworksAreCutFromTheirRange) {
  const model::Cluster spec =
      read({.network = "network_address_range: 10.0.0.0/16, subnetworks: [{subnet_name: a, new_bits: 8}, {subnet_name: "
                       "b, new_bits: 4}]",
            .node_set = R"x(additional_networks: "$(rdma.subnetwork_interfaces)")x",
            .more =
                entry("rdma", "modules/network/gpu-rdma-vpc", "",
                      "network_name: r, network_profile: x, subnetworks_template: {count: 3, ip_range: 10.9.0.0/16}")})
          .spec;
  EXPECT_EQ(spec.network_resources().at("net").config().new_network().subnetworks(1).ip_range(), "10.0.16.0/20");
  EXPECT_EQ(spec.network_resources().at("rdma").config().new_network().subnetworks(2).ip_range(), "10.9.128.0/18");
  EXPECT_EQ(
      to_json(spec.orchestrator().slurm().node_sets(0).compute_instance().instance_options().network_interfaces(3)),
      R"({"networkId":"rdma","subnetwork":"7my-lab-cluster-subnet-2","nicType":"MRDMA"})");
}

TEST_F(Modules, RetiredInputsAreReadAsTheyWere) {
  const ClusterFile file = read({.node_set = "enable_smt: true", .controller = "disable_controller_public_ips: false"});
  EXPECT_TRUE(file.spec.controller().enable_public_ips());
  EXPECT_EQ(file.spec.orchestrator().slurm().node_sets(0).compute_instance().instance_options().threads_per_core(), 0);
  EXPECT_THAT(file.notes, Contains(AllOf(HasSubstr("enable_smt"), HasSubstr("advanced_machine_features"))));
}

TEST_F(Modules, WhatIsUnsupportedCanBeLeftOut) {
  const Parts parts{.more = entry("f", "modules/file-system/filestore", "net", "local_mount: /var/spool/slurm") +
                            entry("second", "community/modules/scheduler/schedmd-slurm-gcp-v6-login", "net", ""),
                    .controller_uses = "f, second"};
  EXPECT_THAT(refusal(parts),
              AllOf(HasSubstr("b.yaml:11: f.local_mount: unsupported"), HasSubstr("one group of login")));
  EXPECT_THAT(mounts_of(read(parts, {.ignore_unsupported = true}).spec.controller()),
              ElementsAre("opt-apps:/opt/apps"));
}

}  // namespace
}  // namespace hostler::blueprint
