#include "spec/places.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "spec/sample_cluster.h"
#include "spec/sample_hosts.h"
#include "spec/windows.h"

namespace hostler {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// 2026-01-05 00:00 UTC
constexpr int64_t kMonday = 1'767'571'200;
constexpr int64_t kHour = 3600;
constexpr int64_t kDay = 24 * kHour;

model::Cluster hosts_with(const std::string& topology) {
  return from_json<model::Cluster>(R"({"name": "lab", "provider": "hosts", "controller": {"host": "head"},
      "orchestrator": {"slurm": {"nodeSets": [{"id": "a", "hosts": ["admin@n[1-3]"]}]}}, "topology": )" +
                                   topology + "}");
}

Strings faults_of(const model::Cluster& spec) {
  Strings lines;
  for (const Fault& fault : validate(spec)) lines.push_back(fault.path + ": " + fault.message);
  return lines;
}

resolved::Cluster with_set(const std::string& fields, const std::string& more = {}, const std::string& top = {}) {
  return sample_cluster(R"("nodeSets": [{"id": "a", )" + fields + "}]" + more, top);
}

constexpr const char* kTwoSmall = R"("computeId": "small", "staticNodeCount": 2)";

TEST(Places, DeclaredHostsGetThemAndTheOthersANote) {
  const model::Cluster spec = hosts_with(R"([{"id": "room", "subBlocks": [{"id": "rack", "hosts": ["N[1-2]"]}]}])");
  ASSERT_THAT(faults_of(spec), ElementsAre());
  const auto [cluster, notes] = resolve(spec, {});
  EXPECT_EQ(describe_place(cluster.node_sets(0).hosts(1).place()), "block room, sub-block rack, host n2");
  EXPECT_FALSE(cluster.node_sets(0).hosts(2).has_place());
  EXPECT_THAT(notes, Contains(HasSubstr("a block of their own: n3")));
  EXPECT_TRUE(tells_topology(cluster));
  EXPECT_FALSE(tells_topology(resolve(hosts_with("[]"), {}).cluster));
}

TEST(Places, AWrongDeclarationIsRefused) {
  EXPECT_THAT(faults_of(hosts_with(R"([{"id": "room", "subBlocks": [{"id": "x", "hosts": ["n1", "n9"]},
                                       {"id": "x", "hosts": ["n[1-2]"]}, {"id": "y"}]}, {"id": "hall"}])")),
              ElementsAre(HasSubstr("hosts[1]: \"n9\" is in no node set"), HasSubstr("is given twice"),
                          HasSubstr("n1 is in room/x already"), HasSubstr("subBlocks[2].hosts"),
                          HasSubstr("topology[1].subBlocks")));
  EXPECT_THROW(sample_cluster("", R"("topology": [{"id": "room"}])"), Error);
  EXPECT_THROW(sample_cluster("", R"("local": {"topology": {"hostsPerSubBlock": -1}})"), Error);
}

TEST(Places, SlurmIsNotToldWithoutNodesOrWithAnotherPlugin) {
  EXPECT_TRUE(tells_topology(with_set(kTwoSmall)));
  EXPECT_FALSE(tells_topology(sample_cluster("")));
  EXPECT_FALSE(tells_topology(with_set(kTwoSmall, R"(, "config": {"topologyPlugin": "topology/none"})")));
}

resolved::Cluster with_windows() {
  return sample_cluster("", R"("maintenancePolicy": {"windows": [
      {"day": "SUNDAY", "startTime": {"hours": 22, "minutes": 30}, "duration": "14400s"},
      {"day": "WEDNESDAY", "startTime": {}, "duration": "86400s"}]})");
}

TEST(Windows, OneMayReachIntoTheNextWeek) {
  resolved::Cluster cluster = with_windows();
  EXPECT_EQ(describe_windows(cluster), "Sunday 22:30 UTC for 4h, Wednesday 00:00 UTC for 1d");
  const int64_t closing = kMonday + (5 * kHour / 2);
  EXPECT_EQ(next_window(cluster, closing - 1), 0);
  EXPECT_EQ(next_window(cluster, closing), kMonday + (2 * kDay));
  EXPECT_EQ(next_window(cluster, kMonday + (3 * kDay)), closing + (7 * kDay) - (4 * kHour));
  cluster.set_ignore_windows(true);
  EXPECT_EQ(next_window(cluster, closing), 0);
  EXPECT_EQ(next_window(sample_cluster(""), closing), 0);
}

TEST(Windows, TheNextIsTheFirstMomentThatIsOpen) {
  const resolved::Cluster cluster = with_windows();
  EXPECT_TRUE(rc::check([&] {
    const int64_t now = kMonday + *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, 30 * kDay));
    const int64_t next = next_window(cluster, now);
    if (next == 0) return;
    RC_ASSERT(next > now);
    RC_ASSERT(next_window(cluster, next) == 0);
    RC_ASSERT(next_window(cluster, next - 1) == next);
    RC_ASSERT(next_window(cluster, (now + next) / 2) == next);
  }));
}

TEST(Windows, OnlyWhatTakesAMachineOutOfServiceIsDisruptive) {
  const auto disrupts = [](const std::string& fields, const std::string& more = {}, const std::string& top = {}) {
    return is_disruptive(with_set(kTwoSmall), with_set(fields, more, top));
  };
  EXPECT_FALSE(disrupts(R"("computeId": "small", "staticNodeCount": 3)"));
  EXPECT_FALSE(disrupts(kTwoSmall, R"(, "config": {"KillWait": "5"})"));
  EXPECT_FALSE(disrupts(kTwoSmall, "", R"("controller": {"startupScript": "true"})"));
  EXPECT_TRUE(disrupts(R"("computeId": "small", "staticNodeCount": 1)"));
  EXPECT_TRUE(disrupts(R"("computeId": "gpu", "staticNodeCount": 2)"));
  EXPECT_TRUE(disrupts(kTwoSmall, R"(, "loginNodes": {"startupScript": "true"})"));

  const resolved::Cluster hosts = sample_hosts({{"Head", {}}, {"n1", {}}});
  EXPECT_FALSE(is_disruptive(hosts, sample_hosts({{"Head", {}}, {"n1", {}}, {"n2", {}}})));
  EXPECT_TRUE(is_disruptive(hosts, sample_hosts({{"Head", {}}, {"n1", {"v100"}}})));
  EXPECT_TRUE(is_disruptive(hosts, sample_hosts({{"n1", {}}})));
}

}  // namespace
}  // namespace hostler
