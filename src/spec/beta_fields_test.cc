#include <gmock/gmock.h>

#include "spec/sample_cluster.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string storage(const std::string& config) { return R"("storageResources": {"s": {"config": {)" + config + "}}}"; }
std::string window(const std::string& fields) { return R"("maintenancePolicy": {"windows": [{)" + fields + "}]}"; }

model::Cluster reserved(const std::string& fields) {
  return from_json<model::Cluster>(
      R"({"name": "lab", "orchestrator": {"slurm": {"nodeSets": [{"id": "a", "computeId": "r"}]}},
    "computeResources": {"r": {"config": {"newReservedInstances": {)" +
      fields + "}}}}}");
}

TEST(BetaFields, FaultsSayWhatIsAllowed) {
  const std::map<std::string, std::string> at_top{
      {storage(R"("existingNfs": {"remoteMount": "/x"})"), "serverIpAddress: is required"},
      {storage(R"("existingNfs": {"serverIpAddress": "a/b", "remoteMount": "/x"})"), "is not an address"},
      {storage(R"("existingNfs": {"serverIpAddress": "10.0.0.2", "remoteMount": "/x/../y"})"), "\"..\" as a part"},
      {storage(R"("existingNfs": {"serverIpAddress": "10.0.0.2", "remoteMount": "/x", "mountOptions": "a b"})"),
       "without blanks"},
      {storage(R"("newLustre": {"lustre": "l", "filesystem": "f", "capacityGb": 1, "perUnitStorageThroughput": 300})"),
       "125, 250, 500 or 1000"},
      {window(R"("startTime": {}, "duration": "14400s")"), "day: is required"},
      {window(R"("day": "MONDAY", "startTime": {"hours": 24}, "duration": "14400s")"), "from 0 to 23"},
      {window(R"("day": "MONDAY", "startTime": {}, "duration": "14399s")"), "duration: must be from 4h"},
      {window(R"("day": "MONDAY", "startTime": {}, "duration": "86401s")"), "duration: must be from 4h"},
      {R"("healthChecks": {"disabledNodeActions": [0]})", "CORDON, REBOOT or RECREATE"},
  };
  for (const auto& fault : at_top) {
    EXPECT_THAT([&] { sample_cluster("", fault.first); }, ThrowsMessage<Error>(HasSubstr(fault.second))) << fault.first;
  }
  const std::map<std::string, std::string> in_slurm{
      {R"("controllerVersion": "23.11")", "must be 25.05 or 26.05"},
      {R"("taskEpilogBashScripts": [" "])", "taskEpilogBashScripts[0]: is empty"},
      {R"("taskPrologBashScripts": ["true"], "config": {"taskprolog": "/bin/true"})", "cannot stand beside TaskProlog"},
      {R"("loginNodes": {"networkTags": ["Web"]})", "networkTags[0]"},
      {R"("loginNodes": {"bootDisk": {"storagePools": ["a", "b"]}})", "only one pool"},
  };
  for (const auto& fault : in_slurm) {
    EXPECT_THAT([&] { sample_cluster(fault.first); }, ThrowsMessage<Error>(HasSubstr(fault.second))) << fault.first;
  }
}

TEST(BetaFields, TaskPrologStaysASettingWithoutScripts) {
  const resolved::Cluster cluster =
      sample_cluster(R"("config": {"TaskProlog": "/bin/true"}, "taskEpilogBashScripts": ["true"])");
  EXPECT_EQ(cluster.config(0).value(), "/bin/true");
  EXPECT_EQ(cluster.task_epilog_scripts(0), "#!/bin/bash\ntrue");
}

TEST(BetaFields, ASubBlockGivesItsReservationAndZone) {
  const std::string name = "projects/p/zones/us-east1-b/reservations/r";
  const std::string part = R"("reservationSubBlock": ")" + name + R"(/reservationBlocks/b/reservationSubBlocks/s")";
  ASSERT_EQ(validate(reserved(part)).size(), 0);
  const resolved::MachineGroup nodes = resolve(reserved(part), {}).cluster.node_sets(0);
  EXPECT_EQ(nodes.reservation(), name);
  EXPECT_EQ(nodes.zone(), "us-east1-b");
  EXPECT_THAT(validate(reserved(part + R"(, "reservation": "other")")).at(0).message,
              HasSubstr("is no part of \"other\""));
  EXPECT_THAT(validate(reserved(R"("reservationBlock": "b")")).at(0).message, HasSubstr("must be a full name"));
}

TEST(BetaFields, NotesNameWhatTakesNoEffect) {
  model::Cluster spec = reserved(R"("reservation": "r", "networkTags": ["web"])");
  spec.mutable_orchestrator()->mutable_slurm()->set_controller_version("26.05");
  const Strings notes = resolve(spec, {}).notes;
  EXPECT_THAT(notes, Contains(HasSubstr("network tags")));
  EXPECT_THAT(notes, Contains(HasSubstr("runs this machine's Slurm")));
}

}  // namespace
}  // namespace hostler
