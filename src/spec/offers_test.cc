#include "spec/offers.h"

#include <gmock/gmock.h>

#include "spec/machines.h"
#include "spec/sample_cluster.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::HasSubstr;

model::Cluster spec_with(const std::string& node_set, const std::string& top = {},
                         const std::string& compute = R"("newOnDemandInstances": {"machineType": "n2-standard-2"})") {
  return from_json<model::Cluster>(fmt::format(
      R"({{"name": "lab", "project": "example-project", "zone": "us-east1-b", {}
           "computeResources": {{"c": {{"config": {{{}}}}}}}, "orchestrator": {{"slurm": {{"nodeSets":
           [{{"id": "a", "computeId": "c", "staticNodeCount": 2, "maxDynamicNodeCount": 2, {}}}]}}}}}})",
      top, compute, node_set));
}

Resolution resolution_of(const model::Cluster& spec) {
  for (const Fault& fault : validate(spec)) ADD_FAILURE() << fault.path << ": " << fault.message;
  ResolveOptions options;
  options.owner.set_login("ada");
  return resolve(spec, options);
}

std::string faults_of(const model::Cluster& spec) {
  std::string text;
  for (const Fault& fault : validate(spec)) text += fault.path + ": " + fault.message + "\n";
  return text;
}

TEST(Offers, AreFilledInAndKeepTheirOrder) {
  const resolved::Cluster cluster = resolution_of(spec_with(R"("renewFlexStart": true, "capacity": [
      {"reservation": "big/reservationBlocks/b/reservationSubBlocks/s", "maxNodes": 1},
      {"reservation": "projects/other/zones/us-east1-c/reservations/shared"},
      {"provisioningModel": "SPOT", "terminationAction": "DELETE", "zone": "US-East1-D"},
      {}, {"provisioningModel": "FLEX_START", "maxDuration": "3600s"}])",
                                                            R"("local": {"reservations": {"big": {"count": 3}}},)"))
                                        .cluster;
  const resolved::MachineGroup& group = cluster.node_sets(0);
  EXPECT_EQ(describe_offers(group),
            "reservation big/b/s in us-east1-b (at most 1 node, holds 3), then reservation shared in us-east1-c, then "
            "Spot in us-east1-d (deleted when preempted), then on demand in us-east1-b, then Flex-start in us-east1-b "
            "(for 1h, bought again without end)");
  EXPECT_EQ(group.offers(0).reservation(),
            "projects/example-project/zones/us-east1-b/reservations/big/reservationBlocks/b/reservationSubBlocks/s");
  EXPECT_EQ(group.offers(1).reservation(), "projects/other/zones/us-east1-c/reservations/shared");
  EXPECT_EQ(group.provisioning_model(), resolved::RESERVATION_BOUND);
}

TEST(Offers, LeaveALocalClusterWithoutAListAsItWas) {
  const std::string spot = R"("newSpotInstances": {"machineType": "n2-standard-2"})";
  const resolved::MachineGroup plain = resolution_of(spec_with(R"("gpus": "")", "", spot)).cluster.node_sets(0);
  EXPECT_TRUE(plain.offers().empty());
  const Resolution listed =
      resolution_of(spec_with(R"("capacity": [{"maxNodes": 3}], "renewFlexStart": true)", "", spot));
  EXPECT_EQ(machine_revision(listed.cluster.node_sets(0)), machine_revision(plain));
  EXPECT_THAT(listed.notes, Contains(HasSubstr("does not use Spot in us-east1-b")));
  EXPECT_THAT(listed.notes, Contains(HasSubstr("only 3 of its 4 nodes")));
  EXPECT_THAT(listed.notes, Contains(HasSubstr("renewFlexStart has no effect")));
}

TEST(Offers, AreRefusedWithTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"provisioningModel": "SPOT", "reservation": "r"})", "[0].reservation: goes with provisioningModel RES"},
      {R"({"provisioningModel": "RESERVATION_BOUND"})", "[0].reservation: is required"},
      {R"({"reservation": "a/b"})", "[0].reservation: must be [projects"},
      {R"({"reservation": "projects/p/zones/us-east1-c/reservations/r", "zone": "us-east1-b"})",
       "zone: is not the zone"},
      {R"({"terminationAction": "STOP"})", "terminationAction: goes with provisioningModel SPOT"},
      {R"({"maxDuration": "600s"})", "maxDuration: goes with provisioningModel FLEX_START"},
      {R"({"provisioningModel": "FLEX_START"})", "maxDuration: is required"},
      {R"({"provisioningModel": "FLEX_START", "maxDuration": "599s"})", "maxDuration: must be from 10m"},
      {R"({"maxNodes": 0})", "maxNodes: must be 1 or more"},
      {R"({"maxNodes": 1})", "capacity: allows 1 node in all, and staticNodeCount is 2"},
      {R"({"zone": "us-east1"})", "zone: \"us-east1\" is not a zone"},
      {R"({}, {"zone": "us-east1-b", "maxNodes": 2})", "[1]: repeats an earlier entry"},
      {join(Strings(17, "{}"), ","), "has 17 entries"}};
  for (const auto& [entries, fault] : cases) {
    EXPECT_THAT(faults_of(spec_with(R"("capacity": [)" + entries + "]")), HasSubstr(fault));
  }
  const std::string gce = R"("provider": "gce",)";
  EXPECT_THAT(faults_of(spec_with(R"("capacity": [{}, {"zone": "us-west1-a"}])", gce)),
              HasSubstr("is outside us-east1"));
  EXPECT_THAT(faults_of(spec_with(R"("capacity": [{}, {"zone": "us-east1-c"}])", gce,
                                  R"("newOnDemandInstances": {"machineType": "h4d-highmem-192-lssd"})")),
              HasSubstr("RDMA network"));
  EXPECT_THAT(
      faults_of(spec_with(R"("capacity": [{"reservation": "r"}])",
                          R"("local": {"reservations": {"r": {"machineType": "n2-standard-8", "count": -1}}},)")),
      testing::AllOf(HasSubstr("holds n2-standard-8 machines"), HasSubstr("count: must be 0 or more")));
}

}  // namespace
}  // namespace hostler
