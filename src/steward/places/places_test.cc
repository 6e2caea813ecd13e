#include <gmock/gmock.h>

#include "slurm/reservations.h"
#include "spec/sample_cluster.h"
#include "steward/daemons.h"
#include "steward/places/explain_places.h"
#include "steward/places/maintenance.h"
#include "steward/places/tree.h"

namespace hostler::steward {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr int64_t kNow = 1'800'000'000;

resolved::Place place(const std::string& block, const std::string& sub_block) {
  resolved::Place place;
  place.set_block(block);
  place.set_sub_block(sub_block);
  return place;
}

class FourNodes : public testing::Test {
 protected:
  Strings switches(const slurm::Places& places) const {
    Strings lines = split_nonempty(slurm::topology_conf(slots_, places), '\n');
    return {lines.begin() + 1, lines.end()};
  }

  void announce(const std::string& node, int64_t start, int64_t end) {
    records_[node].set_maintenance_start(start);
    records_[node].set_maintenance_end(end);
    rpc::Node& shown = *status_.add_nodes();
    shown.set_name(node);
    shown.mutable_maintenance_time()->set_seconds(start);
  }

  rpc::Explanation explain(slurm::JobDetail job) const {
    job.id = "7";
    job.partition = cluster_.default_partition();
    rpc::Explanation answer;
    add_job_maintenance(job, status_, cluster_, kNow, answer);
    return answer;
  }

  resolved::Cluster cluster_ =
      sample_cluster(R"("nodeSets": [{"id": "a", "computeId": "small", "staticNodeCount": 4}])");
  std::vector<MachineSlot> slots_ = machine_slots(cluster_);
  Records records_;
  rpc::ClusterStatus status_;
};

TEST_F(FourNodes, TheTreeReachesEveryNode) {
  EXPECT_THAT(switches({{"lab-a-0", place("b2", "s1")},
                        {"lab-a-1", place("b1", "s1")},
                        {"lab-a-3", place("b2", "s1")},
                        {"lab-gone-0", place("b3", "s1")}}),
              ElementsAre("SwitchName=b2_s1 Nodes=lab-a-[0,3]", "SwitchName=b1_s1 Nodes=lab-a-1",
                          "SwitchName=UNPLACED_a Nodes=lab-a-2", "SwitchName=UNPLACED Switches=UNPLACED_a",
                          "SwitchName=b1 Switches=b1_s1", "SwitchName=b2 Switches=b2_s1",
                          "SwitchName=ROOT Switches=UNPLACED,b1,b2"));
}

TEST_F(FourNodes, AProvidersIdNeverBecomesSyntax) {
  for (const char* id :
       {"x Nodes=ALL\nInclude /f", "a,b[1-2]", "ROOT", "a_b", "12345678901234567890123456789012", ""}) {
    EXPECT_THAT(switches({{"lab-a-0", place("b", id)}}).front(),
                testing::MatchesRegex("SwitchName=b_X[0-9a-f]{16} Nodes=lab-a-0"));
  }
}

TEST_F(FourNodes, AnotherTreeRestartsSlurmctldAlone) {
  const auto orders_of = [this](const MachineSlot& slot, const rpc::MachineRecord& record) {
    rpc::Orders orders;
    add_slurmctld(orders, "r", {});
    add_topology(slots_, "lab-a-[0-3]", slot, record, orders);
    return orders;
  };
  rpc::MachineRecord controller;
  set_leaves(slots_, {{"lab-a-1", place("b", "s")}, {"lab-a-2", place("b", "s")}}, *controller.mutable_topology());
  EXPECT_THAT(orders_of(slots_.front(), controller).files(0).content(), HasSubstr("b_s Nodes=lab-a-[1-2]\n"));
  EXPECT_EQ(orders_of(slots_.front(), controller).daemons(0).revision(), "r");
  const std::string version = topology_version(slots_.front(), controller);
  controller.mutable_topology()->set_restarts(1);
  EXPECT_NE(orders_of(slots_.front(), controller).daemons(0).revision(), "r");
  EXPECT_NE(topology_version(slots_.front(), controller), version);

  rpc::MachineRecord node;
  node.set_admitted(true);
  *node.mutable_place() = place("b", "t");
  EXPECT_THAT(orders_of(slots_.back(), node).files(0).content(), HasSubstr("b_t Nodes=lab-a-[0-3]\n"));
  EXPECT_NE(topology_version(slots_.back(), node), topology_version(slots_.back(), {}));
}

TEST_F(FourNodes, NodesWithOneTimeShareAReservation) {
  announce("lab-a-0", kNow + 600, kNow + 1200);
  announce("lab-login-001", kNow + 600, kNow + 1200);
  const Reservations first = wanted_reservations(slots_, records_, kNow);
  ASSERT_THAT(first, SizeIs(1));
  EXPECT_EQ(first.begin()->second.end, kNow + 1200);
  EXPECT_EQ(wanted_reservations(slots_, records_, kNow + 900).begin()->first, first.begin()->first);

  announce("lab-a-2", kNow + 600, kNow + 1200);
  const Reservations second = wanted_reservations(slots_, records_, kNow);
  ASSERT_THAT(second, SizeIs(1));
  EXPECT_THAT(second.begin()->second.nodes, ElementsAre("lab-a-0", "lab-a-2"));
  EXPECT_NE(second.begin()->first, first.begin()->first);
  announce("lab-a-3", kNow + 700, 0);
  EXPECT_THAT(wanted_reservations(slots_, records_, kNow), SizeIs(2));
}

TEST_F(FourNodes, MaintenanceThatIsLateKeepsItsReservation) {
  announce("lab-a-0", kNow, 0);
  for (int64_t now = kNow; now < kNow + 10'000; now += 7)
    ASSERT_GT(wanted_reservations(slots_, records_, now).begin()->second.end, now + 30);
}

TEST_F(FourNodes, OnlyAJobThatWouldNotFinishIsToldOfMaintenance) {
  announce("lab-a-1", kNow + 1800, 0);
  const std::string reserved = "ReqNodeNotAvail, Reserved for maintenance";
  const rpc::Explanation kept_off = explain({.state = "PENDING", .time_limit = "1:00:00", .reason = reserved});
  EXPECT_THAT(kept_off.summary(), HasSubstr("host maintenance"));
  EXPECT_THAT(kept_off.remedy(), HasSubstr("job=7 timelimit=29"));
  EXPECT_THAT(explain({.state = "PENDING", .time_limit = "UNLIMITED", .reason = "Resources"}).details(),
              ElementsAre(HasSubstr("has no time limit")));
  EXPECT_THAT(explain({.state = "PENDING", .time_limit = "10:00", .reason = reserved}).details(), IsEmpty());
  EXPECT_THAT(explain({.state = "PENDING", .time_limit = "UNLIMITED", .reason = "JobHeldUser"}).details(), IsEmpty());

  slurm::JobDetail running{.state = "RUNNING", .nodes = "lab-a-[0-1]", .time_limit = "1:00:00", .start_time = kNow};
  EXPECT_THAT(explain(running).details(), Not(IsEmpty()));
  running.start_time = kNow - 2000;
  EXPECT_THAT(explain(running).details(), IsEmpty());
}

TEST(Reservations, AreReadByName) {
  EXPECT_THAT(slurm::parse_reservation_names("No reservations in the system\n"), IsEmpty());
  EXPECT_THAT(slurm::parse_reservation_names("ReservationName=a StartTime=1\nReservationName=b\n"),
              ElementsAre("a", "b"));
}

}  // namespace
}  // namespace hostler::steward
