#include "spec/cloud.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "spec/cloud_names.h"
#include "spec/names.h"
#include "spec/resolve.h"
#include "spec/validate.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

// The cluster "lab" with the node set "set" of this machine type, and these fields at the top and in the node set.
model::Cluster spec_of(const std::string& type, const std::string& top = {}, const std::string& set = {}) {
  auto spec = from_json<model::Cluster>(R"({"name": "lab", "provider": "gce", "project": "proj", "zone": "us-east4-b",
      "orchestrator": {"slurm": {"nodeSets": [{"id": "set", "computeId": "c", "staticNodeCount": 2}]}}})");
  (*spec.mutable_compute_resources())["c"].mutable_config()->mutable_new_on_demand_instances()->set_machine_type(type);
  spec.MergeFrom(from_json<model::Cluster>("{" + top + "}"));
  spec.mutable_orchestrator()->mutable_slurm()->mutable_node_sets(0)->MergeFrom(
      from_json<model::SlurmNodeSet>("{" + set + "}"));
  return spec;
}

Strings faults_of(const model::Cluster& spec) {
  Strings lines;
  for (const Fault& fault : validate(spec)) lines.push_back(fault.path + ": " + fault.message);
  return lines;
}

Resolution resolved_of(const model::Cluster& spec) {
  EXPECT_THAT(faults_of(spec), IsEmpty());
  return resolve(spec, {});
}

Strings rule_names(const model::NetworkResource& network) {
  Strings names;
  for (const model::FirewallRule& rule : network.firewall_rules()) names.push_back(rule.name());
  return names;
}

TEST(CloudSpec, GetsANetworkAccountsAndPrivateMachinesByDefault) {
  const auto [cluster, notes] = resolved_of(spec_of("n2-standard-2"));
  const model::NetworkResource& network = cluster.cloud().networks().at("hostler/net");
  EXPECT_EQ(network.network().network(), "projects/proj/global/networks/lab-net");
  EXPECT_TRUE(network.config().new_network().options().cloud_nat());
  EXPECT_THAT(rule_names(network), ElementsAre("lab-net-hostler-internal", "lab-net-hostler-iap-ssh"));
  for (const resolved::MachineGroup* group : machine_groups(cluster)) {
    ASSERT_EQ(group->cloud().options().network_interfaces_size(), 1);
    const model::NetworkInterface& interface = group->cloud().options().network_interfaces(0);
    EXPECT_EQ(interface.subnetwork(), "projects/proj/regions/us-east4/subnetworks/lab-net-subnet");
    EXPECT_FALSE(interface.public_ip());
  }
  EXPECT_EQ(cluster.controller().cloud().service_account().email(), "lab-controller@proj.iam.gserviceaccount.com");
  EXPECT_EQ(cluster.login().cloud().service_account().email(), "lab-nodes@proj.iam.gserviceaccount.com");
  EXPECT_THAT(cluster.cloud().service_accounts().at(kNodesAccount).project_roles(),
              ElementsAre("roles/logging.logWriter", "roles/monitoring.metricWriter"));
  EXPECT_THAT(notes, Each(Not(HasSubstr("local"))));
  EXPECT_THAT(notes, Each(Not(HasSubstr("simulated"))));
}

TEST(CloudSpec, OpensSshToTheWorldOnlyForPublicHeads) {
  const resolved::Cluster cluster =
      resolved_of(spec_of("n2-standard-2", R"("orchestrator": {"slurm": {"loginNodes": {"enablePublicIps": true}}})",
                          R"("enablePublicIps": true)"))
          .cluster;
  const model::FirewallRule& rule = *cluster.cloud().networks().at("hostler/net").firewall_rules().rbegin();
  EXPECT_THAT(rule.source_ranges(), ElementsAre("0.0.0.0/0"));
  EXPECT_THAT(cluster.controller().cloud().network_tags(), Contains(rule.target_tags(0)));
  EXPECT_THAT(cluster.login().cloud().network_tags(), Contains(rule.target_tags(0)));
  EXPECT_THAT(cluster.node_sets(0).cloud().network_tags(), Not(Contains(rule.target_tags(0))));
}

TEST(CloudSpec, GivesEachFamilyItsInterfacesDiskAndImage) {
  struct Case {
    const char* type;
    std::map<std::string, int> interfaces;
    size_t networks;
    const char* disk;
    const char* image;
  };
  for (const Case& one : std::vector<Case>{
           {"h4d-highmem-192-lssd", {{"GVNIC", 1}, {"IRDMA", 1}}, 2, "hyperdisk-balanced", "6-12-hpc-rocky-linux-9"},
           {"a3-highgpu-8g", {{"GVNIC", 5}}, 5, "pd-balanced", "6-12-ubuntu-2204-lts-nvidia-570"},
           {"a3-megagpu-8g", {{"GVNIC", 9}}, 9, "pd-balanced", "6-12-ubuntu-2204-lts-nvidia-570"},
           {"a3-ultragpu-8g", {{"GVNIC", 2}, {"MRDMA", 8}}, 3, "hyperdisk-balanced", "6-12-ubuntu-2204-lts-nvidia-570"},
           {"a4-highgpu-8g", {{"GVNIC", 2}, {"MRDMA", 8}}, 3, "hyperdisk-balanced", "6-12-ubuntu-2204-lts-nvidia-570"},
           {"a4x-highgpu-4g", {{"GVNIC", 2}, {"MRDMA", 4}}, 3, "hyperdisk-balanced", "6-11-ubuntu-2404-lts-arm64"}}) {
    SCOPED_TRACE(one.type);
    const resolved::Cluster cluster = resolved_of(spec_of(one.type)).cluster;
    const resolved::CloudInstance& cloud = cluster.node_sets(0).cloud();
    std::map<std::string, int> interfaces;
    Ids subnetworks;
    for (const model::NetworkInterface& interface : cloud.options().network_interfaces()) {
      ++interfaces[interface.nic_type()];
      EXPECT_TRUE(subnetworks.insert(interface.subnetwork()).second);
      const model::NetworkResource& network = cluster.cloud().networks().at(interface.network_id());
      const std::string& profile = network.config().new_network().options().network_profile();
      EXPECT_EQ(last_name(profile), interface.nic_type() == "MRDMA"   ? "us-east4-b-vpc-roce"
                                    : interface.nic_type() == "IRDMA" ? "us-east4-b-vpc-falcon"
                                                                      : "");
      EXPECT_EQ(network.firewall_rules().empty(), interface.nic_type() == "MRDMA");
    }
    EXPECT_EQ(interfaces, one.interfaces);
    EXPECT_EQ(cluster.cloud().networks().size(), one.networks);
    EXPECT_EQ(cloud.boot_disk().type(), one.disk);
    EXPECT_THAT(cloud.boot_disk().image(), EndsWith(one.image));
  }
}

TEST(CloudSpec, AddsNothingToAnExistingNetwork) {
  const resolved::Cluster cluster = resolved_of(spec_of("n2-standard-2", R"(
      "networkResources": {"n": {"config": {"existingNetwork": {"network": "projects/host/global/networks/big", "subnetwork": "part"}}}},
      "storageResources": {"f": {"config": {"newFilestore": {"filestore": "f", "tier": "ZONAL", "fileShares": [{"capacityGb": 1024, "fileShare": "s"}]}}}})"))
                                        .cluster;
  ASSERT_EQ(cluster.cloud().networks().size(), 1);
  EXPECT_THAT(rule_names(cluster.cloud().networks().at("n")), IsEmpty());
  EXPECT_THAT(cluster.cloud().networks().at("n").private_service_access(), IsEmpty());
  EXPECT_EQ(cluster.login().cloud().options().network_interfaces(0).subnetwork(),
            "projects/host/regions/us-east4/subnetworks/part");
  EXPECT_EQ(cluster.storage(0).resource(), "projects/proj/locations/us-east4-b/instances/f");
  EXPECT_EQ(cluster.cloud().storage().at("f").config().new_filestore().options().connect_mode(),
            "PRIVATE_SERVICE_ACCESS");
}

TEST(CloudSpec, GivesLustreItsServiceAccess) {
  const resolved::Cluster cluster = resolved_of(spec_of("n2-standard-2", R"("storageResources": {
      "l": {"config": {"newLustre": {"lustre": "l", "filesystem": "fs", "capacityGb": 18000}}}})"))
                                        .cluster;
  const model::NetworkResource& network = cluster.cloud().networks().at("hostler/net");
  ASSERT_EQ(network.private_service_access_size(), 1);
  EXPECT_EQ(network.private_service_access(0).name(), "lab-net-services-0");
  EXPECT_EQ(network.config().new_network().subnetworks_size(), 1);
}

TEST(CloudSpec, TakesTheProjectAndZoneFromWhatTheFileNames) {
  model::Cluster spec =
      spec_of("n2-standard-2", R"("orchestrator": {"slurm": {"loginNodes": {"zone": "europe-west4-a"}}},
      "networkResources": {"n": {"config": {"newNetwork": {"network": "projects/named/global/networks/n"}}}})");
  spec.clear_project();
  spec.clear_zone();
  const resolved::Cluster cluster = resolved_of(spec).cluster;
  EXPECT_EQ(cluster.project(), "named");
  EXPECT_EQ(cluster.controller().zone(), "europe-west4-a");

  spec.clear_network_resources();
  spec.mutable_orchestrator()->mutable_slurm()->clear_login_nodes();
  EXPECT_THAT(faults_of(spec), ElementsAre(HasSubstr("project: is required"), HasSubstr("zone: is required")));
}

TEST(CloudSpec, DefaultImagesFollowTheSlurmReleaseOfThoseNamed) {
  const std::string old =
      R"("computeInstance": {"bootDisk": {"image": "projects/schedmd-slurm-public/global/images/family/slurm-gcp-6-10-debian-12"}})";
  EXPECT_THAT(resolved_of(spec_of("n2-standard-2", "", old)).cluster.controller().cloud().boot_disk().image(),
              HasSubstr("slurm-gcp-6-10-"));
  EXPECT_THAT(faults_of(spec_of("n2-standard-2", R"("orchestrator": {"slurm": {"controllerVersion": "26.05"}})", old)),
              ElementsAre(HasSubstr("this image has Slurm 25.05, and the cluster has 26.05")));
}

TEST(CloudSpec, ABuiltImageIsNamedAfterItsContent) {
  const auto image_with = [](const std::string& script) {
    return resolved_of(
               spec_of(
                   "n2-standard-2",
                   R"("images": {"i": {"family": "mine", "sourceImage": "projects/o/global/images/base", "startupScript": ")" +
                       script + "\"}}",
                   R"("computeInstance": {"bootDisk": {"image": "family/mine"}})"))
        .cluster.node_sets(0)
        .cloud()
        .boot_disk()
        .image();
  };
  EXPECT_THAT(image_with("one"), testing::StartsWith("projects/proj/global/images/lab-mine-"));
  EXPECT_EQ(image_with("one"), image_with("one"));
  EXPECT_NE(image_with("one"), image_with("two"));
}

TEST(CloudSpec, OsLoginGivesTheUsersUnlessTheFileDoes) {
  const auto setting = [](const std::string& top) {
    return resolved_of(spec_of("n2-standard-2", top)).cluster.login().cloud().options().metadata().at("enable-oslogin");
  };
  EXPECT_EQ(setting(""), "TRUE");
  EXPECT_EQ(setting(R"("users": [{"name": "bo"}])"), "FALSE");
}

TEST(CloudSpec, AppliesCloudConfigAndNamesWhatHasNoEffect) {
  const auto [cluster, notes] = resolved_of(spec_of(
      "n2-standard-2", R"("local": {"internet": true},
      "orchestrator": {"slurm": {"config": {"messagetimeout": "5"}, "cloudConfig": {"MessageTimeout": "60", "TopologyPlugin": "topology/block"}}})",
      R"("placement": {"opportunisticMaintenance": true}, "computeInstance": {"software": {"opsAgent": true}})"));
  ASSERT_EQ(cluster.config_size(), 1);
  EXPECT_EQ(cluster.config(0).value(), "60");
  EXPECT_FALSE(cluster.internet());
  EXPECT_THAT(notes, UnorderedElementsAre(EndsWith("cloudConfig.TopologyPlugin, placement.opportunisticMaintenance"),
                                          EndsWith("the Ops Agent"), HasSubstr("OS Login is on"),
                                          HasSubstr("`local` has no effect")));
}

TEST(CloudSpec, RefusesWhatGoogleWould) {
  struct Case {
    const char* type;
    const char* top;
    const char* set;
    const char* fault;
  };
  for (const Case& one : std::vector<Case>{
           {"n2-standard-2", R"("project": "My_Project")", "", "project: \"My_Project\" is not a project's id"},
           {"n2-standard-2", R"("zone": "us-east4")", "", "zone: \"us-east4\" is not a zone"},
           {"n2-standard-2", R"("labels": {"Team": "a"})", "", "labels[Team]: a label's key"},
           {"n2-standard-2", R"("labels": {"hostler-uid": "a"})", "", "mark what a cluster owns"},
           {"n2-standard-2",
            R"("users": [{"name": "bo"}], "orchestrator": {"slurm": {"loginNodes": {"enableOsLogin": true}}})", "",
            "enableOsLogin: OS Login gives the users"},
           {"n2-standard-2", R"("controller": {"zone": "europe-west4-a"})", "",
            "controller: its zone is europe-west4-a"},
           {"n2-standard-2",
            R"("networkResources": {"n": {"config": {"newNetwork": {"network": "projects/other/global/networks/n"}}}})",
            "", "is in the project \"other\""},
           {"n2-standard-2", R"("networkResources": {"n": {"config": {"newNetwork": {"network": "Big_Net"}}}})", "",
            "takes no name \"Big_Net\""},
           {"n2-standard-2", R"("storageResources": {"b": {"config": {"newBucket": {"bucket": "B"}}}})", "",
            "must be 3 to 63"},
           {"n2-standard-2", R"("serviceAccounts": {"a": {"accountId": "abc"}})", "", "must be 6 to 30"},
           {"n2-standard-2", "", R"("computeInstance": {"instanceOptions": {"metadata": {"startup-script": "x"}}})",
            "is hostler's own"},
           {"n2-standard-2", "", R"("placement": {"zones": ["us-west1-a"]})", "subnetwork is in us-east4"},
           {"a4-highgpu-8g", "", R"("placement": {"zones": ["us-east4-c"]})", "RDMA network is bound to us-east4-b"},
           {"c4-standard-4", "", R"("computeInstance": {"bootDisk": {"type": "zones/z/diskTypes/PD-SSD"}})",
            "take no pd-ssd disk; use hyperdisk-balanced"},
           {"c3-standard-4", "", R"("computeInstance": {"bootDisk": {"type": "pd-standard"}})",
            "take no pd-standard disk"}}) {
    EXPECT_THAT(faults_of(spec_of(one.type, one.top, one.set)), ElementsAre(HasSubstr(one.fault)));
  }
}

TEST(CloudNames, LongOnesAreCutAndStayApart) {
  const std::string owner(40, 'a');
  EXPECT_EQ(cloud_name(owner, "controller", 30).size(), 30);
  EXPECT_NE(cloud_name(owner, "controller", 30), cloud_name(owner, "nodes", 30));
  EXPECT_EQ(service_account_email("example.com:lab", "nodes"), "nodes@lab.example.com.iam.gserviceaccount.com");
  EXPECT_THAT(cluster_bucket("google-lab", "0123456789abcdef"), Not(HasSubstr("goog")));
}

}  // namespace
}  // namespace hostler
