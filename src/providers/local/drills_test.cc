#include "providers/local/drills.h"

#include <gmock/gmock.h>

#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/simulated_host.h"
#include "base/time.h"

namespace hostler::local {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class SimulatedHosts : public testing::Test {
 protected:
  DataCentre open() const {
    return {from_json<resolved::Topology>(R"({"hostsPerSubBlock": 2, "subBlocksPerBlock": 2})"),
            folder_.path() / "state", folder_.path()};
  }

  // Returns the host's name.
  std::string make(const std::string& name, const Strings& avoided = {}) {
    rpc::MachineRequest request;
    request.set_name(name);
    request.set_role(rpc::COMPUTE);
    request.set_group("a");
    request.mutable_avoid_hosts()->Assign(avoided.begin(), avoided.end());
    const fs::path host = centre_.move_in(request);
    running_.insert(name);
    return host.filename();
  }

  rpc::DrillReply drill(const std::string& order) { return drills_.run(from_json<rpc::DrillOrder>(order), now_); }
  bool shows(const std::string& host, const char* file) const { return fs::exists(folder_.path() / host / file); }

  const int64_t now_ = unix_seconds() - 100;
  TemporaryFolder folder_;
  DataCentre centre_ = open();
  std::set<std::string> running_;
  Drills drills_{centre_,
                 {[this](const std::string& name) { return running_.contains(name); },
                  [this](const std::string& name) { running_.erase(name); }}};
};

TEST_F(SimulatedHosts, NodesFillThemInOrderAndKeepThem) {
  const auto places = centre_.foresee({"e", "d", "c", "b", "a"});
  EXPECT_EQ(places.at("d").host(), "b1-s1-h2");
  EXPECT_EQ(places.at("c").host(), "b1-s2-h1");
  EXPECT_EQ(make("a"), "b2-s1-h1");
  EXPECT_EQ(open().foresee({"new", "c"}).at("c").host(), "b1-s2-h1");
}

TEST_F(SimulatedHosts, AnAvoidedOneIsLeftForTheNearestSpare) {
  centre_.foresee({"a", "b", "c"});
  Strings avoided{make("c")};
  for (int move = 0; move < 5; ++move) avoided.push_back(make("c", avoided));
  EXPECT_THAT(avoided, ElementsAre("b1-s2-h1", "b1-s2-h3", "b1-s2-h4", "b1-s1-h3", "b1-s1-h4", "b2-s1-h3"));
  EXPECT_EQ(make("c"), "b2-s1-h3");
  EXPECT_EQ(make("a", avoided), "b1-s1-h1");
}

TEST_F(SimulatedHosts, ARebootEndsEccErrorsAndOnlyClearBringsBackAGpu) {
  const std::string host = make("a");
  drill(R"({"kind": "GPU_ECC", "machines": ["a"]})");
  drill(R"({"kind": "GPU_LOST", "machines": ["a"]})");
  EXPECT_TRUE(shows(host, simulated_host::kGpuEcc));
  centre_.reset("a");
  EXPECT_FALSE(shows(host, simulated_host::kGpuEcc));
  EXPECT_FALSE(shows(make("a", {host}), simulated_host::kGpuLost));
  EXPECT_TRUE(shows(host, simulated_host::kGpuLost));
  EXPECT_EQ(drill(R"({"kind": "CLEAR", "machines": ["a"]})").effects_size(), 1);
  EXPECT_FALSE(shows(host, simulated_host::kGpuLost));
}

TEST_F(SimulatedHosts, MachinesStopAtTheirTimeAndOnlyOnce) {
  make("a");
  const std::string host = make("b");
  drill(R"({"kind": "MAINTENANCE", "machines": ["a"], "noticeSeconds": 10})");
  drill(R"({"kind": "PREEMPT", "machines": ["b"]})");
  EXPECT_TRUE(shows(host, simulated_host::kPreempted));
  EXPECT_EQ(drills_.stop_due(now_ + 9), now_ + 10);
  EXPECT_EQ(drills_.stop_due(now_ + 10), now_ + Drills::kPreemptionSeconds);
  EXPECT_THAT(running_, ElementsAre("b"));
  EXPECT_EQ(drills_.stop_due(now_ + Drills::kPreemptionSeconds), 0);
  EXPECT_THAT(running_, IsEmpty());

  make("a");
  make("b");
  EXPECT_EQ(drills_.stop_due(now_ + 1000), 0);
  EXPECT_THAT(running_, ElementsAre("a", "b"));
  EXPECT_FALSE(shows(host, simulated_host::kPreempted));
}

TEST_F(SimulatedHosts, ANewMachineLeavesMaintenanceBehind) {
  const std::string host = make("a");
  drill(R"({"kind": "MAINTENANCE", "machines": ["a"], "noticeSeconds": 3600})");
  EXPECT_NE(make("a"), host);
  EXPECT_EQ(drills_.stop_due(now_ + 3600), 0);
  EXPECT_THAT(running_, ElementsAre("a"));
}

TEST_F(SimulatedHosts, ADrillOnAMachineThatDoesNotRunDoesNothing) {
  make("a");
  EXPECT_THROW(drill(R"({"kind": "CRASH", "machines": ["a", "b"]})"), Error);
  EXPECT_THAT(running_, ElementsAre("a"));
}

}  // namespace
}  // namespace hostler::local
